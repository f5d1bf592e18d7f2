// Changes to a text, and how places in it move with them. A list of changes is in order.

/** Returns the one stretch in which two texts differ. A tie goes to the stretch that ends at the caret. */
export function difference(before, after, caret) {
  let tail = 0, start = 0;
  const shorter = Math.min(before.length, after.length), longestTail = Math.min(shorter, after.length - caret);
  while (tail < longestTail && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  while (start < shorter - tail && before[start] === after[start]) start++;
  while (tail < shorter - start && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { start, end: before.length - tail, text: after.slice(start, after.length - tail) };
}

/** Returns where a place is after some changes. A place inside one goes to its end. */
export function moved(place, changes) {
  let shift = 0;
  for (const { start, end, text } of changes) {
    if (place <= start) break;
    shift += text.length - (Math.min(place, end) - start);
  }
  return place + shift;
}

/**
 * Moves some spans, which are in order, with the changes, and drops each that is changed itself.
 * With a `reach` of 1, a change that is next to a span drops it too.
 */
export function surviving(spans, changes, reach = 0) {
  let next = 0, shift = 0;
  return spans.flatMap((span) => {
    for (; changes[next]?.end <= span.start - reach; next++) {
      shift += changes[next].text.length - (changes[next].end - changes[next].start);
    }
    if (changes[next]?.start < span.end + reach) return [];
    return [{ ...span, start: span.start + shift, end: span.end + shift }];
  });
}

export function applied(before, changes) {
  const parts = changes.map(({ start, text }, n) => before.slice(changes[n - 1]?.end ?? 0, start) + text);
  return parts.join("") + before.slice(changes.at(-1).end);
}

/** Returns the changes that take these back. */
export function inverse(before, changes) {
  let shift = 0;
  return changes.map(({ start, end, text }) => {
    const change = { start: start + shift, end: start + shift + text.length, text: before.slice(start, end) };
    shift += text.length - (end - start);
    return change;
  });
}
