// Sends the brief's draft to the server as it is typed. Until the server has it, drafts.js keeps it in the tab.
import { forgetDraft } from "./drafts.js";

const PAUSE_MS = 400;
const RETRY_MS = 3000;

/** @type {Set<string>} The fields that the server's draft is behind on. */
const unsent = new Set();
/** @type {Promise<void> | undefined} */
let sending;
let timer = 0;

const editor = () => /** @type {HTMLFormElement | null} */ (document.querySelector("#brief-editor form[enctype]"));

/** @param {string} text */
function say(text) {
  const state = document.getElementById("draft-state");
  if (state && state.textContent !== text) state.textContent = text;
}

/**
 * FNV-1a, as draftMark in handlers/brief_draft.go.
 * @param {string} text
 */
const markOf = (text) => String(new TextEncoder().encode(text).reduce((sum, byte) => Math.imul(sum ^ byte, 16777619), 2166136261) >>> 0);

/**
 * @param {HTMLFormElement} form
 * @param {string} name
 */
const control = (form, name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));

/** @param {HTMLFormElement} form */
async function send(form) {
  const names = [...unsent];
  unsent.clear();
  // The server replaces only a draft that is listed as held. This one is listed before it goes, in case its answer is lost.
  const sent = names.map((name) => ({ held: control(form, `held.${name}`), mark: markOf(control(form, name).value) }));
  for (const { held, mark } of sent) if (!held.value.endsWith(mark)) held.value += ` ${mark}`;
  const body = new FormData();
  for (const [key, value] of new FormData(form)) {
    if (names.includes(key.replace(/^(was|base|held)\./, ""))) body.set(key, value);
  }
  const answer = await fetch(`${form.action}/draft`, { method: "POST", body, headers: { "Datastar-Request": "true" }, signal: AbortSignal.timeout(15_000) })
    .then((response) => response.text())
    .catch(() => "");
  /** @type {import("./datastar.js").Signals} */
  const { done, problem } = JSON.parse(answer.match(/^data: signals (\{.*\})$/m)?.[1] ?? "{}");
  if (!done) {
    for (const name of names) unsent.add(name);
    say(`Your draft is kept in this tab only${problem ? `. ${problem}` : ", until Meshdeck can take it."}`);
    return sendIn(RETRY_MS);
  }
  for (const { held, mark } of sent) held.value = mark;
  if (unsent.size === 0) {
    if (!form.querySelector(".conflict")) forgetDraft(form.action);
    say("Your draft is kept. Agents get it once you save.");
  }
}

// One request at a time, so that an older draft never lands on a newer one.
async function flush() {
  clearTimeout(timer);
  while (sending) await sending;
  const form = editor();
  if (form && unsent.size > 0) await (sending = send(form).finally(() => (sending = undefined)));
}

/** @param {number} delay */
function sendIn(delay) {
  clearTimeout(timer);
  timer = setTimeout(flush, delay);
}

/** @param {HTMLTextAreaElement} field */
function typed(field) {
  if (field.form && control(field.form, `held.${field.name}`)) {
    unsent.add(field.name);
    sendIn(PAUSE_MS);
  }
}

document.addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLTextAreaElement) || target.form !== editor()) return;
  typed(target);
  const choice = /** @type {HTMLInputElement | null | undefined} */ (target.closest(".conflict")?.querySelector("[value=edit]"));
  if (choice && !choice.checked) choice.click();
});

// A save or a discard waits for a draft that is on its way, which would otherwise outlive it.
document.addEventListener(
  "submit",
  (event) => {
    const form = /** @type {HTMLFormElement} */ (event.target);
    const discarding = form.getAttribute("action")?.endsWith("/brief/discard");
    if (form !== editor() && !discarding) return;
    clearTimeout(timer);
    if (sending) {
      event.preventDefault();
      event.stopImmediatePropagation();
      sending.then(() => form.requestSubmit(event.submitter));
    } else if (discarding) {
      unsent.clear();
      forgetDraft(editor()?.action ?? "");
    } else {
      // The form carries every field, so only what is typed after it needs sending.
      unsent.clear();
    }
  },
  true,
);

document.addEventListener("click", (event) => {
  const link = /** @type {Element} */ (event.target).closest("a[href]:not([aria-haspopup], .cancel)");
  if (!(link instanceof HTMLAnchorElement) || !(sending || unsent.size > 0) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  flush().then(() => location.assign(link.href));
});

document.addEventListener("visibilitychange", flush);

// A form that is busy as the page goes has been sent whole, to be saved or previewed.
addEventListener("pagehide", () => {
  const form = editor();
  if (form?.hasAttribute("aria-busy")) forgetDraft(form.action);
});

// What drafts.js has just put back never reached the server.
for (const field of editor()?.querySelectorAll("textarea") ?? []) {
  if (field.value !== field.defaultValue) typed(field);
}
