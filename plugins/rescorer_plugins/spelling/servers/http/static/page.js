import "./checking.js";
import "./comparing.js";
