// The copy of the text that lies behind the text area. It has the underlines, and tells where words are.

import { byId, element } from "./fields.js";

const MARGIN = 12;
const frame = byId("frame"), underlines = byId("underlines");

export const marks = underlines.getElementsByTagName("mark");

/** Underlines the findings, and shades the skipped lines that have none. Both are in order. */
export function underline(text, findings, skipped) {
  const parts = document.createDocumentFragment();
  let done = 0;
  for (const { start, end, level } of [...findings, ...skipped].sort((a, b) => a.end - b.end)) {
    if (!level && start < done) continue;
    parts.append(text.slice(done, start), element(level ? "mark" : "span", level ?? "skipped", text.slice(start, end)));
    done = end;
  }
  parts.append(text.slice(done), "\n");
  underlines.replaceChildren(parts);
}

/** Returns the index of the finding under the pointer, or -1. The caret cannot tell two neighbours apart. */
export function markAt({ clientX, clientY }) {
  return [...marks].indexOf(document.elementsFromPoint(clientX, clientY).find((each) => each.localName === "mark"));
}

/** Returns the top and the bottom of the part of the frame that is in the window. */
function sight() {
  const { top, bottom } = frame.getBoundingClientRect();
  return { top: Math.max(top, 0), bottom: Math.min(bottom, innerHeight) };
}

export function isInSight(box) {
  const { top, bottom } = sight(), middle = (box.top + box.bottom) / 2;
  return top < middle && middle < bottom;
}

function boxAt(place) {
  const nodes = document.createTreeWalker(underlines, NodeFilter.SHOW_TEXT), range = document.createRange();
  while (nodes.nextNode() && place >= nodes.currentNode.length) place -= nodes.currentNode.length;
  range.setStart(nodes.currentNode, place);
  range.setEnd(nodes.currentNode, place + 1);
  return range.getBoundingClientRect();
}

/** Scrolls the frame, and then the window, just far enough to show a place in the text. */
export function reveal(place) {
  for (const [scroller, { top, bottom }] of [[frame, frame.getBoundingClientRect()], [window, { top: 0, bottom: innerHeight }]]) {
    const box = boxAt(place);
    scroller.scrollBy(0, Math.min(box.top - MARGIN - top, 0) || Math.max(box.bottom + MARGIN - bottom, 0));
  }
}
