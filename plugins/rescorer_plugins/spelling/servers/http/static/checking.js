// The spelling checker: the findings of the text, and the fixes of a word beside it.

import { surviving } from "./editing.js";
import { button, byId, counted, element, follow, post } from "./fields.js";
import { withHistory } from "./history.js";
import { ignoring } from "./ignoring.js";
import { isInSight, markAt, marks, reveal, underline } from "./underlines.js";

const LEVELS = { confident: "Misspelled", likely: "Probably wrong", "non-word": "Not a known word", doubtful: "Doubtful" };
const MOST_FIXES = 5, NEXT_TO_NONE = 0.1, GAP = 4;
const area = byId("editor"), editor = byId("text"), fixes = byId("fixes"), acceptAll = byId("accept-all");
let findings = [], skipped = [], opened = null, isFixing = false, lastPressed = null;

const isAlike = (a, b) => a.start === b.start && a.original === b.original;
const isConfident = ({ level }) => level === "confident";
const asChange = ({ start, end }, text) => ({ start, end, text });

const checkSoon = follow(editor, "check", { waiting: "Checking…", failed: "Not checked." },
  (text, signal) => post("correct", { text, doubtful: true, strict: true }, signal), show);

const ignored = ignoring(editor, () => {
  findings = ignored.without(findings);
  draw();
  checkSoon();
});

const edits = withHistory(editor, (changes) => {
  findings = surviving(findings, changes, 1);
  skipped = surviving(skipped, changes);
  ignored.move(changes);
  opened = null;
  draw();
  if (!isFixing) reveal(editor.selectionEnd);
});

function draw() {
  underline(editor.value, findings, skipped);
  const hasConfident = findings.some(isConfident);
  if (!hasConfident && document.activeElement === acceptAll) editor.focus({ preventScroll: true });
  acceptAll.disabled = !hasConfident;
  byId("undo").disabled = !edits.canUndo();
  placeFixes();
}

/** Makes some fixes as one step of the history, and leaves the view where it is. */
function fix(changes) {
  isFixing = true;
  edits.replace(changes);
  isFixing = false;
}

function openFixes(finding) {
  opened = finding;
  const offers = finding.replacements.slice(0, MOST_FIXES).map((text, n) =>
    button(text || "(delete)", !n && isConfident(finding) ? "primary" : "", () => fix([asChange(finding, text)])));
  const ignores = [
    button("Ignore here", "quiet", () => ignored.addPlace(finding)),
    button("Ignore everywhere", "quiet", () => ignored.addWord(finding)),
  ];
  const rows = [offers, ignores].filter((row) => row.length).map((row) => element("div", "", ...row));
  fixes.replaceChildren(element("p", "note", `${LEVELS[finding.level]}: ${finding.original}`), ...rows);
  placeFixes();
}

/** Puts the open fixes at their word. They close if it is no longer a finding, or is out of sight. */
function placeFixes() {
  const mark = opened && marks[findings.findIndex((finding) => isAlike(finding, opened))];
  const word = mark && [...mark.getClientRects()].at(-1);
  if (!word || !isInSight(word)) return closeFixes();
  area.querySelector(".opened")?.classList.remove("opened");
  mark.classList.add("opened");
  fixes.hidden = false;
  fixes.style.left = "0";
  const { left, top, width } = area.getBoundingClientRect(), height = fixes.offsetHeight + GAP;
  const isAbove = word.bottom + height > innerHeight && word.top > height;
  fixes.style.left = `${Math.max(Math.min(word.left - left, width - fixes.offsetWidth - 1), 0)}px`;
  fixes.style.top = `${(isAbove ? word.top - height : word.bottom + GAP) - top}px`;
}

function closeFixes() {
  if (fixes.contains(document.activeElement)) editor.focus({ preventScroll: true });
  area.querySelector(".opened")?.classList.remove("opened");
  fixes.hidden = true;
  opened = null;
}

function show(answer, text) {
  // The server counts code points, and JavaScript UTF-16.
  const units = [0];
  for (const character of text) units.push(units.at(-1) + character.length);
  const all = [...answer.edits, ...answer.suggestions]
    .map((finding) => ({ ...finding, start: units[finding.start], end: units[finding.end] }))
    .sort((a, b) => a.start - b.start);
  findings = ignored.without(all);
  skipped = answer.skipped.map(([start, end]) => ({ start: units[start], end: units[end] }));
  draw();
  return text.trim() ? summary(answer.checked_share, all.length - findings.length) : ["empty", "Nothing to check yet."];
}

/** Returns the state and the message of the status line. Only a text that was read whole is "Checked". */
function summary(share, ignoredCount) {
  if (share < NEXT_TO_NONE && !findings.length) return ["refused", "Not checked. This server does not check the language of this text."];
  const found = (findings.length ? `${counted(findings.length, "word")} to look at` : "No misspellings")
    + (ignoredCount ? `, besides ${ignoredCount} ignored.` : ".");
  const gaps = [];
  if (share < 1) gaps.push(`${Math.ceil(100 * (1 - share))}% in another language`);
  if (skipped.length) gaps.push(`${counted(skipped.length, "shaded line")} of code`);
  if (!gaps.length) return ["done", `Checked. ${found}`];
  return ["partly", `Partly checked, without ${gaps.join(" and ")}. In the rest: ${found.toLowerCase()}`];
}

editor.addEventListener("click", (event) => {
  const finding = editor.selectionStart === editor.selectionEnd && findings[markAt(event)];
  if (finding) openFixes(finding);
  else closeFixes();
});

area.addEventListener("keydown", (event) => {
  if (event.key === "Escape") closeFixes();
  if (event.key !== "F8" || !findings.length) return;
  event.preventDefault();
  const place = opened?.end ?? editor.selectionStart;
  const next = event.shiftKey
    ? findings.findLast(({ end }) => end < place) ?? findings.at(-1)
    : findings.find(({ end }) => end > place) ?? findings[0];
  editor.setSelectionRange(next.end, next.end);
  reveal(next.start);
  reveal(next.end - 1);
  openFixes(next);
  fixes.querySelector("button").focus();
});

// The second click of a double click must not act on whatever has taken the first one's place.
for (const type of ["mousedown", "click"]) {
  addEventListener(type, (event) => {
    if (event.detail < 2) lastPressed = event.target;
    if (event.target === lastPressed) return;
    event.preventDefault();
    event.stopPropagation();
  }, { capture: true });
}
addEventListener("mousedown", ({ target }) => area.contains(target) || closeFixes());
for (const type of ["resize", "scroll"]) addEventListener(type, () => opened && placeFixes(), { capture: true });

byId("undo").addEventListener("click", edits.undo);
acceptAll.addEventListener("click", () => fix(findings.filter(isConfident).map((finding) => asChange(finding, finding.replacements[0]))));
draw();
