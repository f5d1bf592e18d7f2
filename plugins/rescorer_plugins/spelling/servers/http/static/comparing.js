// Ranks a few sentences, and says where their probabilities cannot fairly be compared.

import { Refusal, byId, counted, element, follow, post } from "./fields.js";
import { withHistory } from "./history.js";

const MOST_SENTENCES = 1000, UNEQUAL = 1.3;

function percent(probability) {
  if (probability > 0 && probability < 1e-5) return "<0.001%";
  if (probability < 1 && probability > 0.9995) return ">99.9%";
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

const wordsOf = ({ tokens }) => tokens.filter(({ text }) => text !== "</s>" && /[\p{L}\p{N}]/u.test(text));

function row(candidate, note) {
  const heading = element("div", "heading", element("span", "", candidate.text), element("span", "note", note));
  return element("li", "", heading, element("div", "tokens", ...candidate.tokens.map(tokenChip)));
}

/** Lists the sentences of one language. Those with no known word take no part in the ranking. */
function ranking({ candidates, model }) {
  const isKnown = (candidate) => wordsOf(candidate).some(({ unknown }) => !unknown);
  const ranked = candidates.filter(isKnown), others = candidates.filter((candidate) => !isKnown(candidate));
  const odds = ranked.map(({ total }) => Math.exp(total - ranked[0].total)), sum = odds.reduce((a, b) => a + b, 0);
  const rows = ranked.map((candidate, n) => {
    const words = wordsOf(candidate), unknown = words.filter((word) => word.unknown).length;
    const size = counted(words.length, "word") + (unknown ? `, ${unknown} unknown` : "");
    const share = ranked.length > 1 ? `${percent(odds[n] / sum)} of these; ` : "";
    return row(candidate, `${share}${size}; log probability ${candidate.total.toFixed(2)}`);
  });
  rows.push(...others.map((candidate) => row(candidate, "Not ranked: it has no known word")));
  const lengths = ranked.map((candidate) => wordsOf(candidate).length), notes = [`By the model ${model}.`];
  if (Math.max(...lengths) > UNEQUAL * Math.min(...lengths)) {
    notes.push("These differ in length, and every word lowers a probability, so the shorter ones have an advantage.");
  }
  if (ranked.some((candidate) => wordsOf(candidate).some(({ unknown }) => unknown))) {
    notes.push("The probability of an unknown word is only a guess.");
  }
  return element("div", "", element("p", "note", notes.join(" ")), element("ol", "", ...rows));
}

/** Ranks each language's sentences apart, since two models' probabilities cannot be compared. */
async function rank(text, signal) {
  const sentences = text.split("\n").filter((line) => line.trim());
  if (!sentences.length) return [];
  if (sentences.length > MOST_SENTENCES) throw new Refusal(`There are over ${counted(MOST_SENTENCES, "line")}. Give fewer.`);
  const first = await post("rank", { sentences, tokens: true }, signal);
  const byLanguage = new Map();
  for (const { text, language } of first.candidates) byLanguage.set(language, [...(byLanguage.get(language) ?? []), text]);
  if (byLanguage.size === 1) return [first];
  return Promise.all([...byLanguage].map(([language, own]) => post("rank", { sentences: own, language, tokens: true }, signal)));
}

function show(rankings) {
  byId("ranking").replaceChildren(...rankings.map(ranking));
  if (!rankings.length) return ["empty", "Nothing to compare yet."];
  return ["done", "Best first, with each token's probability in its place. More colour means less likely."];
}

follow(byId("sentences"), "rank", { waiting: "Comparing…", failed: "Not compared." }, rank, show);
withHistory(byId("sentences"));
