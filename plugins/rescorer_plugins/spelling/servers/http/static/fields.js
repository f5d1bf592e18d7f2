// What both fields share: keeping their text, asking the server, and saying how that went.
// Users' text only ever becomes text nodes.

const PAUSE = 150, FIRST_RETRY = 1000, LAST_RETRY = 15000, PATIENCE = 180000, MAX_LENGTH = 200000;
const PASSING_STATUSES = [429, 502, 503, 504];

export const byId = (id) => document.getElementById(id);
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export function button(label, className, action) {
  const made = element("button", className, label);
  made.addEventListener("click", action);
  return made;
}

/** Reads what this tab kept. Whatever is in localStorage would outlast the tab, so it is moved out. */
export function recall(key) {
  try {
    const lasting = localStorage.getItem(key);
    if (lasting !== null && sessionStorage.getItem(key) === null) sessionStorage.setItem(key, lasting);
    localStorage.removeItem(key);
    return sessionStorage.getItem(key);
  } catch {
    return null; // A browser may forbid storage.
  }
}

export function keep(key, value) {
  try {
    sessionStorage.setItem(key, value);
  } catch {
    // The page then warns before it is left.
  }
}

/** An error that asking again with the same text would not mend. */
export class Refusal extends Error {}

/** An error that may pass, so that the page keeps trying. */
class Outage extends Error {}

export async function post(route, body, signal) {
  signal = AbortSignal.any([signal, AbortSignal.timeout(PATIENCE)]);
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), signal };
  const response = await fetch(route, request).catch(({ name }) => {
    throw name === "TimeoutError" ? new Error("The server takes too long over this text.") : new Outage("The server does not answer.");
  });
  const { ok, status } = response, answer = await response.json().catch(() => null);
  if (PASSING_STATUSES.includes(status)) throw new Outage(`The server is not available (status ${status}).`);
  if (status >= 500) throw new Error(`The server failed on this text (status ${status}). Its log has the cause.`);
  if (!ok) throw new Refusal(typeof answer?.detail === "string" ? answer.detail : `The server refused this text (status ${status}).`);
  if (!answer) throw new Error("The server's answer cannot be read.");
  return answer;
}

/**
 * Keeps a field's text, and after each pause in typing shows what `ask` gives for it.
 * `show` returns the state and the message for the status line. The result asks again.
 */
export function follow(field, name, words, ask, show) {
  const status = byId(`${name}-status`), retry = byId(`${name}-retry`);
  let timer, request, wait = FIRST_RETRY;

  function tell(state, message) {
    status.dataset.state = state;
    status.textContent = message;
    retry.hidden = state !== "offline" && state !== "failed";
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
      const message = `${words.failed} ${error.message}`;
      if (!(error instanceof Outage)) return tell(error instanceof Refusal ? "refused" : "failed", message);
      tell("offline", `${message} This page keeps trying.`);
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

  const isStored = () => !field.value || field.value === (recall(field.id) ?? field.defaultValue);

  field.value = recall(field.id) ?? field.value;
  field.addEventListener("input", () => {
    keep(field.id, field.value);
    soon();
  });
  retry.addEventListener("click", update);
  addEventListener("beforeunload", (event) => isStored() || event.preventDefault());
  addEventListener("pageshow", soon);
  soon();
  return soon;
}
