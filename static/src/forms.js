// Opens dialogs and sends forms in place, so that a failure never costs what was typed.
import { request } from "./datastar.js";
import { forgetDraft } from "./drafts.js";
import { showState } from "./live.js";

const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("dialog"));
const NO_ANSWER = "Meshdeck did not answer. Try again in a moment.";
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
 * @param {HTMLElement} origin A form is posted; anything else opens a dialog.
 * @param {string} url
 * @param {string} unanswered What to say if the server does not answer.
 */
async function act(origin, url, unanswered) {
  if (origin.hasAttribute("aria-busy")) return;
  origin.setAttribute("aria-busy", "true");
  const form = origin instanceof HTMLFormElement ? origin : undefined;
  // The answer replaces the form, so whatever was typed meanwhile would be lost.
  const inputs = /** @type {HTMLInputElement[]} */ ([...(form?.querySelectorAll("input:not([readonly]), textarea:not([readonly])") ?? [])]);
  for (const input of inputs) input.readOnly = true;
  let problem = unanswered;
  let leaving = false;
  await request(url, { form, headers: !form || dialog.contains(form) ? IN_DIALOG : {} }, (signals) => {
    problem = signals.problem ?? "";
    if (signals.state) showState(signals.state);
    if (signals.done) {
      forgetDraft(url);
      if (!signals.navigate) document.dispatchEvent(new CustomEvent("acted", { detail: /** @type {any} */ (form) }));
    }
    if (signals.close) dialog.close();
    if (signals.navigate) {
      leaving = true;
      location.assign(signals.navigate);
    }
  });
  if (problem) showProblem(origin, problem);
  if (leaving) return;
  origin.removeAttribute("aria-busy");
  for (const input of inputs) input.readOnly = false;
}

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  const button = /** @type {HTMLButtonElement | null} */ (event.submitter);
  const url = button?.getAttribute("formaction") ?? form.getAttribute("action") ?? location.pathname;
  if (button?.getAttribute("aria-haspopup") === "dialog") {
    // A selection of rows, on its way to the dialog that asks about them.
    event.preventDefault();
    const query = new URLSearchParams([...new FormData(form, button)].map(([name, value]) => [name, String(value)]));
    act(button, `${url}?${query}`, NO_ANSWER);
  } else if (form.getAttribute("method") === "post" && !form.classList.contains("plain")) {
    event.preventDefault();
    act(form, url, "Meshdeck did not answer, so this may or may not have been done. Check before you try again.");
  }
});

document.addEventListener("click", (event) => {
  // The second click of a double click would land on whatever the first one brought up.
  if (event.detail > 1 && /** @type {Element} */ (event.target).closest("button, .btn")) return event.preventDefault();
  const link = /** @type {Element} */ (event.target).closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (link.getAttribute("aria-haspopup") === "dialog") {
    event.preventDefault();
    act(link, link.href, NO_ANSWER);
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
  const invalid = patched?.querySelector("[aria-invalid]");
  const first = invalid ?? patched?.querySelector("[autofocus]");
  if (first instanceof HTMLElement) first.focus();
  // In a long form, a refusal that is about no one input would be left out of sight.
  if (!invalid) patched?.querySelector(".field-error[role=alert], .refusal .notice")?.scrollIntoView({ block: "nearest" });
});

// A secret that was shown once does not stay in the page.
dialog.addEventListener("close", () => dialog.open || dialog.firstElementChild?.replaceChildren());
addEventListener("pageshow", (event) => event.persisted && document.querySelector("[aria-busy]") && location.reload());
