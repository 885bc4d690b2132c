// What the moderation dialogs gain from a script: quotations that stay true, saved reasons by arrow key, and progress.
import { dialog } from "./dialog.js";

/** Whether the moderator has let an act on many cases go on. Closing its dialog stops it after the current step. */
let running = false;

// The page behind a dialog is live, so a quotation taken from it loses its words when the message does.
function quoteMessages() {
  for (const quote of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-quotes]"))) {
    const words = document.getElementById(quote.dataset.quotes ?? "")?.querySelector(".markdown, .words, .excerpt");
    quote.textContent = words?.textContent?.slice(0, 500) ?? "";
  }
}

/** @param {HTMLFormElement} form */
const savedReasons = (form) => /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll("[name=saved][type=radio]")]);

document.addEventListener("keydown", (event) => {
  const { form, name } = /** @type {HTMLInputElement} */ (event.target);
  if (!form?.getAttribute("action")?.startsWith("/me/moderation/") || event.isComposing) return;
  // A held Enter would confirm again straight through a refusal.
  if (event.key === "Enter" && event.repeat && name !== "note") event.preventDefault();
  if (name === "note" && event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    form.requestSubmit();
  }
  const saved = savedReasons(form);
  if (name === "reason" && saved.length > 0 && (event.key === "ArrowDown" || event.key === "ArrowUp")) {
    const at = saved.findIndex((radio) => radio.checked);
    // Words that were typed are not given up for a stray arrow.
    if (at < 0 && /** @type {HTMLInputElement} */ (event.target).value) return;
    event.preventDefault();
    saved.at(event.key === "ArrowDown" ? (at + 1) % saved.length : Math.max(at, 0) - 1)?.click();
  }
});

// It captures, so that the draft that is kept holds the reason as it ends up.
document.addEventListener(
  "input",
  (event) => {
    const { form, name, value } = /** @type {HTMLInputElement} */ (event.target);
    const reason = form?.elements.namedItem("reason");
    if (!form || !(reason instanceof HTMLInputElement)) return;
    if (name === "saved") reason.value = value;
    if (name === "reason") for (const radio of savedReasons(form)) radio.checked = radio.value === value;
  },
  true,
);

document.addEventListener(
  "submit",
  (event) => {
    const stepwise = /** @type {HTMLFormElement} */ (event.target).elements.namedItem("stepwise");
    if (!(stepwise instanceof HTMLInputElement)) return;
    stepwise.value = "yes";
    running = true;
  },
  true,
);

document.addEventListener("close", () => (running = false), true);

document.addEventListener("afterpatch", (event) => {
  quoteMessages();
  if (/** @type {CustomEvent<string>} */ (event).detail !== "#dialog-body") return;
  // A dialog with nothing to type starts on its button, so that Enter confirms it.
  const form = dialog().querySelector("form:has([name=stepwise]):not(:has([autofocus]))");
  setTimeout(() => /** @type {HTMLElement | undefined} */ (form?.querySelector(".form-actions button"))?.focus());
  // Back to the queue as it was filtered, and to its first case.
  dialog().querySelector("#bulk-done")?.setAttribute("href", `/me/moderation${location.search}`);
});

document.addEventListener("acted", () => running && document.querySelector("[data-go-on]")?.closest("form")?.requestSubmit());
