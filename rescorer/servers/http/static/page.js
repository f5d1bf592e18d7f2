// Users' text only ever becomes text nodes.

const LEVELS = { confident: "misspelled", "non-word": "not a known word", doubtful: "doubtful" };
const PAUSE = 150;
const byId = (id) => document.getElementById(id);
const editor = byId("text");
let findings = [];

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

async function post(route, body) {
  const response = await fetch(route, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
  if (response.ok) return response.json();
  const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
  throw new Error(Array.isArray(detail) ? detail[0].msg : detail);
}

/** Shows what `ask` gives for a field's text after each pause in typing, unless that has changed. */
function follow(field, status, ask, show) {
  let timer;
  async function update() {
    const text = field.value;
    try {
      const answer = await ask(text);
      if (text !== field.value) return;
      status.className = "";
      status.textContent = show(answer, text);
    } catch (error) {
      status.className = "error";
      status.textContent = `The server could not do this: ${error.message}`;
    }
  }
  field.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(update, PAUSE);
  });
  update();
}

function replace(changes) {
  editor.focus();
  for (const [{ start, end }, text] of [...changes].reverse()) {
    editor.setSelectionRange(start, end);
    // Of the two, only execCommand keeps the history for undoing.
    if (!document.execCommand("insertText", false, text)) editor.setRangeText(text);
  }
  editor.dispatchEvent(new Event("input"));
}

function findingRow(finding) {
  const buttons = finding.replacements.slice(0, 5).map((text, n) => {
    const button = element("button", n === 0 && finding.level === "confident" ? "primary" : "", text);
    button.addEventListener("click", () => replace([[finding, text]]));
    return button;
  });
  const word = element("mark", finding.level, finding.original);
  return element("li", "", word, ...buttons, element("span", "note", LEVELS[finding.level]));
}

function drawFindings() {
  const underlines = byId("underlines");
  let done = 0;
  underlines.replaceChildren();
  for (const { start, end, level, original } of findings) {
    underlines.append(editor.value.slice(done, start), element("mark", level, original));
    done = end;
  }
  underlines.append(editor.value.slice(done), "\n");
  byId("findings").replaceChildren(...findings.map(findingRow));
  byId("accept-all").hidden = !findings.some(({ level }) => level === "confident");
}

function showFindings({ edits, suggestions }, text) {
  // The server counts code points, and JavaScript UTF-16.
  const units = [0];
  for (const character of text) units.push(units.at(-1) + character.length);
  findings = [...edits, ...suggestions]
    .map((finding) => ({ ...finding, start: units[finding.start], end: units[finding.end] }))
    .sort((a, b) => a.start - b.start);
  drawFindings();
  if (!findings.length) return text.trim() ? "No misspellings." : "";
  return `${findings.length} to look at.`;
}

/** Until the server answers, findings move with the text, and one that is typed in goes. */
let lastLength = editor.value.length;
editor.addEventListener("input", () => {
  const shift = editor.value.length - lastLength;
  const holds = ({ start, original }) => editor.value.startsWith(original, start);
  const moved = (finding) => ({ ...finding, start: finding.start + shift, end: finding.end + shift });
  let done = 0;
  findings = findings
    .map((finding) => (finding.start + shift >= editor.selectionEnd ? moved(finding) : finding))
    .filter((finding) => holds(finding) && finding.start >= done && (done = finding.end));
  lastLength = editor.value.length;
  drawFindings();
});

editor.addEventListener("click", () => {
  const place = editor.selectionStart;
  findings.forEach(({ start, end }, n) =>
    byId("findings").children[n].classList.toggle("current", start <= place && place <= end));
});

byId("accept-all").addEventListener("click", () => {
  const confident = findings.filter(({ level }) => level === "confident");
  replace(confident.map((finding) => [finding, finding.replacements[0]]));
});

function percent(probability) {
  if (probability > 0 && probability < 1e-5) return "<0.001%";
  return `${Number((100 * probability).toPrecision(probability > 0.99 ? 3 : 2))}%`;
}

function tokenChip({ text, log_probability, unknown }) {
  const log = log_probability === "-inf" ? -Infinity : log_probability;
  const figure = element("small", "", unknown ? "unknown" : percent(Math.exp(log)));
  const chip = element("span", "token", text === "</s>" ? "(end)" : text, figure);
  chip.style.setProperty("--surprise", Math.min(-log / 14, 1));
  chip.title = `log probability ${log.toFixed(2)}`;
  return chip;
}

function showRanking({ candidates }) {
  const odds = candidates.map(({ total }) => Math.exp(total - candidates[0].total));
  const sum = odds.reduce((a, b) => a + b, 0);
  const rows = candidates.map(({ text, total, tokens }, n) => {
    const figures = `${percent(odds[n] / sum)} of these, log probability ${total.toFixed(2)}`;
    const heading = element("div", "heading", element("span", "", text), element("span", "note", figures));
    return element("li", "", heading, element("div", "tokens", ...tokens.map(tokenChip)));
  });
  byId("ranking").replaceChildren(...rows);
  return rows.length ? "Best first, with each token's probability in its place. More colour means less likely." : "";
}

function rank(text) {
  const sentences = text.split("\n").filter((line) => line.trim());
  return sentences.length ? post("rank", { sentences, tokens: true }) : { candidates: [] };
}

follow(editor, byId("check-status"), (text) => post("correct", { text, doubtful: true }), showFindings);
follow(byId("sentences"), byId("rank-status"), rank, showRanking);
