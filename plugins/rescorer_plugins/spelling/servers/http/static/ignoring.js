// What the user has chosen to ignore: single places, which move with the text, and whole words.

import { surviving } from "./editing.js";
import { button, byId, counted, element, keep, recall } from "./fields.js";

const CONTEXT = 20;
const wordOf = ({ original }) => original.toLowerCase();
const placeOf = ({ start, original }) => `${start} ${original}`;

/** `onChange` is called when the user ignores or restores something. */
export function ignoring(editor, onChange) {
  const list = byId("ignored"), words = new Set(JSON.parse(recall("ignored") ?? "[]"));
  let places = JSON.parse(recall("ignored-places") ?? "[]");

  function row(word, where, forget) {
    const restore = button("Restore", "", () => {
      forget();
      changed();
      (list.hidden ? editor : list.querySelector("summary")).focus({ preventScroll: true });
    });
    restore.ariaLabel = `Restore ${word} ${where}`;
    return element("li", "", element("span", "", word), element("span", "note", where), restore);
  }

  function placeRow(place) {
    const start = Math.max(place.start - CONTEXT, 0), end = place.end + CONTEXT;
    const around = (start ? "…" : "") + editor.value.slice(start, end).toWellFormed() + (end < editor.value.length ? "…" : "");
    return row(place.original, `in “${around.trim()}”`, () => (places = places.filter((other) => other !== place)));
  }

  function save() {
    keep("ignored", JSON.stringify([...words]));
    keep("ignored-places", JSON.stringify(places));
    const rows = [...[...words].map((word) => row(word, "everywhere", () => words.delete(word))), ...places.map(placeRow)];
    list.hidden = !rows.length;
    list.querySelector("summary").textContent = `Ignoring ${counted(rows.length, "word")}`;
    list.querySelector("ul").replaceChildren(...rows);
  }

  function changed() {
    save();
    onChange();
  }

  save();
  return {
    without(findings) {
      const here = new Set(places.map(placeOf));
      return findings.filter((finding) => !words.has(wordOf(finding)) && !here.has(placeOf(finding)));
    },
    addPlace({ start, end, original }) {
      places = [...places, { start, end, original }].sort((a, b) => a.start - b.start);
      changed();
    },
    addWord(finding) {
      words.add(wordOf(finding));
      changed();
    },
    move(changes) {
      if (!places.length) return;
      places = surviving(places, changes);
      save();
    },
  };
}
