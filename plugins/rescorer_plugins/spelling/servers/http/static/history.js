// Undo and redo for a text area. The browser's own history does not serve: Chromium ends a step
// whenever the page changes, which is at every key, and it selects all that a step brings back.

import { applied, difference, inverse, moved } from "./editing.js";

// Keys of one kind, with no move of the caret between them, are one step.
const KINDS = { insertText: "typing", insertCompositionText: "typing", deleteContentBackward: "back", deleteContentForward: "forward" };

/** Gives a field its history. `onChange` gets the changes of every edit. */
export function withHistory(field, onChange = () => {}) {
  const undoable = [], redoable = [];
  let text = field.value, caret = field.selectionEnd, run = null;

  function changed(changes) {
    text = field.value;
    caret = field.selectionEnd;
    onChange(changes);
  }

  /** Makes a step, and puts the one that takes it back on a stack. No selection is left for a key to replace. */
  function make(step, stack) {
    if (!step) return;
    stack.push({ changes: inverse(text, step.changes), caret: field.selectionEnd });
    run = null;
    field.value = applied(text, step.changes);
    field.setSelectionRange(step.caret, step.caret);
    field.focus({ preventScroll: true });
    changed(step.changes);
    field.dispatchEvent(new Event("input"));
  }

  const undo = () => make(undoable.pop(), redoable), redo = () => make(redoable.pop(), undoable);

  function replace(changes) {
    redoable.length = 0;
    make({ changes, caret: moved(field.selectionEnd, changes) }, undoable);
  }

  function followCaret() {
    if (field.selectionStart !== caret || field.selectionEnd !== caret) run = null;
    caret = field.selectionEnd;
  }

  field.addEventListener("beforeinput", (event) => {
    const action = { historyUndo: undo, historyRedo: redo }[event.inputType];
    if (action) {
      event.preventDefault();
      return action();
    }
    if (!event.isComposing) followCaret();
  });
  field.addEventListener("compositionstart", followCaret);

  field.addEventListener("input", ({ inputType, data }) => {
    if (field.value === text) return;
    // Several characters at once come from dictation or a snippet, and are a step of their own.
    const kind = inputType === "insertText" && [...(data ?? "")].length > 1 ? null : KINDS[inputType];
    if (kind && run?.kind === kind) undoable.pop();
    else run = { kind, text, caret };
    undoable.push({ changes: [difference(field.value, run.text, run.caret)], caret: run.caret });
    redoable.length = 0;
    changed([difference(text, field.value, field.selectionEnd)]);
  });

  // The browser sends no `beforeinput` while its own history is empty, as it is after each of our steps.
  field.addEventListener("keydown", (event) => {
    if (!(event.ctrlKey || event.metaKey) || event.altKey || event.isComposing) return;
    // On a keyboard with another alphabet, the place of the key decides.
    const letter = (/^[ -~]$/.test(event.key) ? event.key : event.code.replace("Key", "")).toLowerCase();
    const action = { z: event.shiftKey ? redo : undo, y: event.ctrlKey && redo }[letter];
    if (!action) return;
    event.preventDefault();
    action();
  });

  return { replace, undo, canUndo: () => undoable.length > 0 };
}
