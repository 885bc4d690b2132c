// Sends forms in place, so that a failure never costs what was typed.
import { emit, request } from "./datastar.js";
import { IN_DIALOG, dialog } from "./dialog.js";
import { actionOf, dropDraft, sending } from "./drafts.js";
import { showState } from "./live.js";
import { go, isLeaving, listHeader } from "./navigation.js";
import { holdKeys } from "./typeahead.js";

const UNANSWERED = "Meshdeck did not answer, so this may or may not have been done. Check before you try again.";
const REFUSED_BEHIND = "What you sent from the last page was refused. Go back to it, and your text is still there.";

/**
 * Posts a form. Its draft goes only when the server says that the act is done.
 * @param {HTMLFormElement} form
 * @param {string} url
 * @param {Record<string, string>} headers
 * @param {string} unanswered What to say if the server does not answer.
 * @param {AbortSignal} [abort]
 * @returns {Promise<import("./datastar.js").Signals>}
 */
async function post(form, url, headers, unanswered, abort) {
  const action = actionOf(form);
  /** @type {import("./datastar.js").Signals} */
  let answer = { problem: unanswered };
  sending.add(action);
  await request(url, { form, headers, abort }, (signals) => (answer = signals));
  sending.delete(action);
  if (answer.state) showState(answer.state);
  if (answer.done) dropDraft(action);
  // An earlier act's "Saved" would cover the refusal, or be taken for the answer.
  else document.getElementById("toasts")?.replaceChildren();
  return answer;
}

/**
 * Posts a form while its person goes on typing. The answer says how it went, and replaces nothing.
 * @param {HTMLFormElement} form
 * @param {string} unanswered
 */
export const postInBackground = (form, unanswered) => post(form, actionOf(form), { "Meshdeck-Background": "true" }, unanswered);

/**
 * Shows a refusal in its form, or failing that above the toasts, where no other act's can replace it.
 * @param {HTMLFormElement} form
 * @param {string} text
 */
export function showProblem(form, text) {
  const slot = form.isConnected ? form.querySelector(".refusal") : null;
  const note = document.createElement("p");
  note.className = slot ? "notice tone-danger" : "toast";
  note.textContent = text;
  (slot ?? document.getElementById("refusals"))?.replaceChildren(note);
  note.scrollIntoView({ block: "nearest" });
}

/**
 * Runs one request at a time for a form, which is what makes a double click one act.
 * @param {HTMLFormElement} form
 * @param {string} url
 * @returns {Promise<boolean>} Whether the act is done.
 */
export async function submit(form, url) {
  if (form.hasAttribute("aria-busy")) return false;
  form.setAttribute("aria-busy", "true");
  // The answer replaces the form, so keys wait for whatever it brings.
  const inputs = /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll("input:not([readonly]), textarea:not([readonly])")]);
  for (const input of inputs) input.readOnly = true;
  const release = holdKeys();
  const inDialog = dialog().contains(form);
  // An act usually changes its list, which then comes with the next page. A ticket that is open over its board stays so.
  const headers = { ...(inDialog && IN_DIALOG), ...(document.querySelector(".peek.pane-chosen") && listHeader()) };
  const answer = new AbortController();
  const wasShown = form.isConnected;
  let hasLeft = false;
  const onArrival = () => {
    hasLeft ||= wasShown && !form.isConnected;
    // A refusal would be drawn over the page that its person has gone on to. A dialog can open over any.
    if (hasLeft && !inDialog) answer.abort();
  };
  document.addEventListener("arrived", onArrival);
  const { done, problem, close, navigate, page } = await post(form, url, headers, UNANSWERED, answer.signal);
  document.removeEventListener("arrived", onArrival);
  release(!done);
  // The form is still here after this only if the next page did not load.
  if (navigate && !hasLeft && !isLeaving()) await go(navigate, { html: page, saved: true });
  form.removeAttribute("aria-busy");
  for (const input of inputs) input.readOnly = false;
  if (problem) showProblem(form, problem);
  // The page that is on its way will take the refusal off the screen.
  if (!done && isLeaving()) document.addEventListener("arrived", () => showProblem(form, problem ?? REFUSED_BEHIND), { once: true });
  if (close && inDialog && form.isConnected) dialog().close();
  if (done && !navigate) emit("acted", form);
  return Boolean(done);
}

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (event.defaultPrevented || form.getAttribute("method") !== "post" || form.classList.contains("plain")) return;
  event.preventDefault();
  submit(form, event.submitter?.getAttribute("formaction") ?? actionOf(form));
});

// The second click of a double click would land on whatever the first one brought up.
addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && /** @type {Element} */ (event.target).closest("button, .btn")) event.preventDefault();
  },
  true,
);

document.addEventListener("afterpatch", (event) => {
  const selector = /** @type {CustomEvent<string>} */ (event).detail;
  if (selector !== "#dialog-body" && selector !== "#content") return;
  const patched = /** @type {Element} */ (document.querySelector(selector));
  const first = patched.querySelector("[aria-invalid]") ?? patched.querySelector("[autofocus]");
  if (first instanceof HTMLElement) first.focus();
  // In a long form, what stands in the way of saving would be left out of sight.
  const obstacle = patched.querySelector(".conflict, .other-text, .field-error[role=alert]") ?? patched.querySelector(".refusal .notice");
  obstacle?.scrollIntoView({ block: "center" });
});
