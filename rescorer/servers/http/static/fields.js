// What both fields share: keeping their text, asking the server, and saying how that went.
// Users' text only ever becomes text nodes.

const PAUSE = 150, FIRST_RETRY = 1000, LAST_RETRY = 15000, PATIENCE = 180000, MAX_LENGTH = 200000;

export const byId = (id) => document.getElementById(id);
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** Reads what this tab kept, or else what any tab kept last. A browser may forbid both. */
export function recall(key) {
  try {
    return sessionStorage.getItem(key) ?? localStorage.getItem(key);
  } catch {
    return null;
  }
}

function recallShared(key) {
  try {
    return localStorage.getItem(key);
  } catch {
    return null;
  }
}

export function keep(key, value) {
  try {
    sessionStorage.setItem(key, value);
    localStorage.setItem(key, value);
  } catch {
    // The page then warns before it is closed.
  }
}

/** An error that asking again with the same text would not mend. */
export class Refusal extends Error {}

export async function post(route, body, signal) {
  signal = AbortSignal.any([signal, AbortSignal.timeout(PATIENCE)]);
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), signal };
  const response = await fetch(route, request);
  if (response.ok) return response.json();
  if (response.status >= 500 || response.status === 429) throw new Error(response.statusText);
  const { detail } = await response.json().catch(() => ({}));
  throw new Refusal(typeof detail === "string" ? detail : "The server cannot read this text.");
}

/**
 * Keeps a field's text, and after each pause in typing shows what `ask` gives for it.
 * `show` returns the state and the message for the status line. The result asks again.
 */
export function follow(field, name, words, ask, show) {
  const status = byId(`${name}-status`), retry = byId(`${name}-retry`);
  let timer, request, wait = FIRST_RETRY, isEdited = false;

  function tell(state, message) {
    status.dataset.state = state;
    status.textContent = message;
    retry.hidden = state !== "offline";
  }

  async function update() {
    clearTimeout(timer);
    request?.abort();
    const text = field.value, { signal } = (request = new AbortController());
    try {
      if (text.length > MAX_LENGTH && [...text].length > MAX_LENGTH) {
        throw new Refusal(`The text has over ${counted(MAX_LENGTH, "character")}. Give a part at a time.`);
      }
      const answer = await ask(text.toWellFormed(), signal);
      if (signal.aborted) return;
      wait = FIRST_RETRY;
      tell(...show(answer, text));
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof Refusal) return tell("refused", `${words.failed} ${error.message}`);
      tell("offline", `${words.failed} The server does not answer. Your text is safe here, and this page keeps trying.`);
      timer = setTimeout(update, wait);
      wait = Math.min(2 * wait, LAST_RETRY);
    }
  }

  function soon() {
    clearTimeout(timer);
    request?.abort();
    if (status.dataset.state !== "offline") tell("waiting", words.waiting);
    timer = setTimeout(update, PAUSE);
  }

  /** Another tab may have stored its own text since, and this one's would end with the tab. */
  const isStored = () => !isEdited || !field.value || recallShared(field.id) === field.value;

  field.value = recall(field.id) ?? field.value;
  field.addEventListener("input", () => {
    isEdited = true;
    keep(field.id, field.value);
    soon();
  });
  retry.addEventListener("click", update);
  addEventListener("beforeunload", (event) => isStored() || event.preventDefault());
  addEventListener("pageshow", soon);
  soon();
  return soon;
}
