// Hands the brief's draft to the server as it is typed, so that it follows its author. Until then drafts.js keeps it in the tab.
import { actionOf, confirmDraft, draftOf, dropDraft } from "./drafts.js";
import { postInBackground } from "./forms.js";

const PAUSE_MS = 400;
const RETRY_MS = 3000;

/** @type {Promise<void> | undefined} */
let sending;
let timer = 0;

const editor = () => /** @type {HTMLFormElement | null} */ (document.querySelector("#brief-editor form[enctype]"));

/** @param {string} text */
function say(text) {
  const state = document.getElementById("draft-state");
  if (state && state.textContent !== text) state.textContent = text;
}

/** @param {HTMLFormElement} form */
async function send(form) {
  const draft = draftOf(actionOf(form));
  if (draft.length === 0) return;
  const drafted = draft.flatMap((field) => Object.keys(field).map((name) => name.split("=")[0]));
  const part = document.createElement("form");
  part.setAttribute("action", `${actionOf(form)}/draft`);
  for (const [name, value] of new FormData(form)) {
    if (drafted.includes(name)) part.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  }
  const { done, problem } = await postInBackground(part, "Meshdeck did not answer.");
  if (!done) {
    say(`Your draft is kept in this tab only. ${problem}`);
    return sendIn(RETRY_MS);
  }
  confirmDraft(form, draft);
  if (draftOf(actionOf(form)).length === 0) say("Your draft is kept. Agents get it once you save.");
}

// One request at a time, so that an older draft never lands on a newer one.
async function flush() {
  clearTimeout(timer);
  while (sending) await sending;
  const form = editor();
  if (form?.hasAttribute("aria-busy")) return sendIn(RETRY_MS);
  if (form) await (sending = send(form).finally(() => (sending = undefined)));
}

/** @param {number} delay */
function sendIn(delay) {
  clearTimeout(timer);
  timer = setTimeout(flush, delay);
}

document.addEventListener("input", ({ target }) => {
  if (!(target instanceof Element) || !editor()?.contains(target)) return;
  const choice = /** @type {HTMLInputElement | null | undefined} */ (target.closest(".conflict")?.querySelector("[value=edit]"));
  if (target.matches("textarea") && choice && !choice.checked) choice.click();
  say("Keeping your draft…");
  sendIn(PAUSE_MS);
});

/** @param {HTMLFormElement} form */
const isDiscard = (form) => actionOf(form).endsWith("/brief/discard");

// A save or a discard waits for a draft that is on its way, which would otherwise outlive it.
document.addEventListener(
  "submit",
  (event) => {
    const form = /** @type {HTMLFormElement} */ (event.target);
    if (form !== editor() && !isDiscard(form)) return;
    if (sending) {
      event.preventDefault();
      sending.then(() => form.requestSubmit(event.submitter));
    } else if (isDiscard(form)) {
      dropDraft(actionOf(form).replace(/\/discard$/, ""));
    }
  },
  true,
);

document.addEventListener("click", (event) => {
  const link = /** @type {Element} */ (event.target).closest("a[href]:not([aria-haspopup], [download], .cancel)");
  const form = editor();
  if (!(link instanceof HTMLAnchorElement) || !form || draftOf(actionOf(form)).length === 0) return;
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  // The next page may be the preview, which shows the server's draft.
  event.preventDefault();
  flush().then(() => location.assign(link.href));
});

document.addEventListener("visibilitychange", flush);
addEventListener("online", flush);
document.addEventListener("arrived", flush);
flush();
