// Hands the brief's draft to the server as it is typed, so that it follows its author. Until then drafts.js keeps it in the tab.
// The server answers with the formatted text.
import { actionOf, confirmDraft, draftOf, dropDraft, formOf } from "./drafts.js";
import { postInBackground } from "./forms.js";
import { follow } from "./live.js";
import { go } from "./navigation.js";

const GAP_MS = 400;
const RETRY_MS = 3000;

/** @type {Promise<void> | undefined} */
let sending;
let timer = 0;
/** Whether a send is waiting to carry what has been typed. */
let due = false;
/** The editor whose last keys have not gone yet. Back can take it away before they do. */
let typedIn = "";

const editor = () => /** @type {HTMLFormElement | null} */ (document.querySelector("#brief-editor form[enctype]"));

/** @param {string} text */
function say(text) {
  const state = document.getElementById("draft-state");
  if (state && state.textContent !== text) state.textContent = text;
}

/** It goes from the draft and not from the editor, which someone who has just lost the lead's role no longer has. */
async function send() {
  const action = typedIn || location.pathname;
  const draft = typedIn || document.getElementById("brief-editor") ? draftOf(action) : [];
  typedIn = "";
  if (draft.length === 0) return;
  const { done, problem } = await postInBackground(formOf(draft, `${action}/draft`), "Meshdeck did not answer.");
  const form = editor();
  if (!done) {
    say(`Your draft is kept in this tab only. ${problem}`);
    sendIn(RETRY_MS);
  } else if (form && actionOf(form) === action) {
    confirmDraft(form, draft);
    scrollAlong(document.activeElement);
    if (draftOf(action).length === 0) say("Your draft is kept. Agents get it once you save.");
  } else if (location.pathname === action) {
    if (JSON.stringify(draftOf(action)) === JSON.stringify(draft)) dropDraft(action);
    follow(action);
  }
}

// One request at a time, so that an older draft never lands on a newer one.
async function flush() {
  clearTimeout(timer);
  while (sending) await sending;
  due = false;
  if (editor()?.hasAttribute("aria-busy")) return sendIn(RETRY_MS);
  sending = send().finally(() => (sending = undefined));
  await sending;
}

/** @param {number} delay */
function sendIn(delay) {
  clearTimeout(timer);
  timer = setTimeout(flush, delay);
}

document.addEventListener("input", ({ target }) => {
  if (!(target instanceof Element) || !target.matches("[name]") || !editor()?.contains(target)) return;
  const choice = /** @type {HTMLInputElement | null | undefined} */ (target.closest(".conflict")?.querySelector("[value=edit]"));
  if (target.matches("textarea") && choice && !choice.checked) choice.click();
  typedIn = location.pathname;
  say("Keeping your draft…");
  // Later keys do not put it off, so that the formatted text follows someone who never pauses.
  if (!due) sendIn(GAP_MS);
  due = true;
});

/**
 * Scrolls a field's formatted text as far through as its source is.
 * @param {EventTarget | null} source
 */
function scrollAlong(source) {
  if (!(source instanceof HTMLTextAreaElement)) return;
  const pane = source.closest(".brief-panes")?.querySelector(".brief-formatted");
  const through = source.scrollTop / (source.scrollHeight - source.clientHeight);
  if (pane && through >= 0) pane.scrollTop = through * (pane.scrollHeight - pane.clientHeight);
}

document.addEventListener("scroll", ({ target }) => scrollAlong(target), true);

/** @param {HTMLFormElement} form */
const isDiscard = (form) => actionOf(form).endsWith("/brief/discard");

// A save or a discard waits for a draft that is on its way, which would otherwise outlive it.
document.addEventListener(
  "submit",
  (event) => {
    const form = /** @type {HTMLFormElement} */ (event.target);
    if (form !== editor() && !isDiscard(form)) return;
    typedIn = "";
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
  link.classList.add("pressed");
  flush().then(() => go(link.href, { link }));
});

document.addEventListener("visibilitychange", flush);
addEventListener("online", flush);
document.addEventListener("arrived", flush);
flush();
