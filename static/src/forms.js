// Opens dialogs and sends forms in place, so that a failure never costs what was typed.
import { request } from "./datastar.js";
import { forgetDraft } from "./drafts.js";
import { showState } from "./live.js";

const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("dialog"));
const IN_DIALOG = { "Meshdeck-Dialog": "true" };

/**
 * @param {Element} origin
 * @param {string} text
 */
function showProblem(origin, text) {
  const slot = origin.querySelector(".refusal");
  const note = document.createElement("p");
  note.className = slot ? "notice tone-danger" : "toast";
  note.textContent = text;
  (slot ?? document.getElementById("toasts"))?.replaceChildren(note);
}

/**
 * Runs one request at a time for a link or a form, which is what makes a double click one act.
 * @param {HTMLAnchorElement | HTMLFormElement} origin
 * @param {string} url
 * @param {string} unanswered What to say if the server does not answer.
 */
async function act(origin, url, unanswered) {
  if (origin.hasAttribute("aria-busy")) return;
  origin.setAttribute("aria-busy", "true");
  const form = origin instanceof HTMLFormElement ? origin : undefined;
  let problem = unanswered;
  let leaving = false;
  await request(url, { form, headers: !form || dialog.contains(form) ? IN_DIALOG : {} }, (signals) => {
    problem = signals.problem ?? "";
    if (signals.state) showState(signals.state);
    if (signals.done) forgetDraft(url);
    if (signals.close) dialog.close();
    if (signals.navigate) {
      leaving = true;
      location.assign(signals.navigate);
    }
  });
  if (problem) showProblem(origin, problem);
  if (!leaving) origin.removeAttribute("aria-busy");
}

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.method !== "post" || form.classList.contains("plain")) return;
  event.preventDefault();
  act(form, form.action, "Meshdeck did not answer, so this may or may not have been done. Check before you try again.");
});

document.addEventListener("click", (event) => {
  const link = /** @type {Element} */ (event.target).closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (link.getAttribute("aria-haspopup") === "dialog") {
    event.preventDefault();
    act(link, link.href, "Meshdeck did not answer. Try again in a moment.");
  } else if (link.classList.contains("cancel") && dialog.contains(link)) {
    event.preventDefault();
    dialog.close();
  }
});

document.addEventListener("afterpatch", (event) => {
  const selector = /** @type {CustomEvent<string>} */ (event).detail;
  if (selector !== "#dialog-body" && selector !== "#content") return;
  if (selector === "#dialog-body" && !dialog.open) dialog.showModal();
  const patched = document.querySelector(selector);
  const first = patched?.querySelector("[aria-invalid]") ?? patched?.querySelector("[autofocus]");
  if (first instanceof HTMLElement) first.focus();
});

// A secret that was shown once does not stay in the page.
dialog.addEventListener("close", () => dialog.open || dialog.firstElementChild?.replaceChildren());
addEventListener("pageshow", () => document.querySelector("[aria-busy]")?.removeAttribute("aria-busy"));
