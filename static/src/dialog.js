// Opens a small page as a dialog. The dialog is there at once, and takes the keys, however late its content arrives.
import { request } from "./datastar.js";
import { actionOf, draftOf, dropDraft, keepDraft, restoreDraft } from "./drafts.js";
import { showState } from "./live.js";
import { holdKeys, tabStops } from "./typeahead.js";

export const IN_DIALOG = { "Meshdeck-Dialog": "true" };
const REOPEN = "dialog to reopen";

export const dialog = () => /** @type {HTMLDialogElement} */ (document.getElementById("dialog"));

let opened = "";
/** What was typed for a dialog that did not open. It goes into that dialog if it is the next to open. */
let earlyText = { url: "", text: "" };
let opening = new AbortController();

const firstControl = () => tabStops(dialog()).find((stop) => !stop.matches(".discard, .sign-in"));

/**
 * Has the next page that this tab loads for the same account open the dialog that is open now.
 * @param {string} [action] Only if the form with this action has a draft then. One whose own act ended the sign-in has none.
 */
export function reopenAfterSignIn(action) {
  sessionStorage.setItem(REOPEN, JSON.stringify({ account: document.body.dataset.account, url: opened, action }));
}

/** @param {string} id */
function showTemplate(id) {
  const template = /** @type {HTMLTemplateElement} */ (document.getElementById(id));
  document.getElementById("dialog-body")?.replaceChildren(template.content.cloneNode(true));
}

/** @param {string} url */
export async function openDialog(url) {
  opening.abort();
  opening = new AbortController();
  const { signal } = opening;
  opened = url;
  const release = holdKeys();
  if (!dialog().open) {
    showTemplate("dialog-loading");
    dialog().showModal();
  }
  dialog().setAttribute("aria-busy", "true");
  let problem = "Meshdeck did not answer. Try again in a moment.";
  await request(url, { headers: IN_DIALOG, abort: signal }, (signals) => {
    problem = signals.problem ?? "";
    if (signals.state) showState(signals.state);
  });
  if (signal.aborted) return release();
  dialog().removeAttribute("aria-busy");
  const typed = earlyText.url === url ? earlyText.text : undefined;
  if (problem) {
    explain("That did not open", problem);
    earlyText = { url, text: typed ?? "" };
  } else {
    if (typed !== undefined && document.activeElement?.matches("textarea, input")) document.execCommand("insertText", false, typed);
    earlyText = { url: "", text: "" };
  }
  release(Boolean(problem));
}

/**
 * Says why a key or a click led nowhere. It takes a dialog, so that the rest of a sentence is not taken for shortcuts.
 * @param {string} title
 * @param {string} text
 */
export function explain(title, text) {
  showTemplate("dialog-failed");
  dialog().querySelector("h2")?.replaceChildren(title);
  dialog().querySelector(".lede")?.replaceChildren(text);
  if (!dialog().open) dialog().showModal();
  dialog().querySelector("textarea")?.focus();
}

/**
 * A link inside a dialog offers another form of the same act, so what was typed goes along.
 * @param {HTMLAnchorElement} link
 */
async function switchDialog(link) {
  const from = link.closest("form");
  const action = from && actionOf(from);
  await openDialog(link.href);
  const to = dialog().querySelector("form");
  if (!action || !to || actionOf(to) === action) return;
  restoreDraft(
    to,
    draftOf(action).filter((field) => Object.values(field).some(({ value, began }) => value !== began)),
  );
  to.querySelector(".restored")?.setAttribute("hidden", "");
  keepDraft(to);
  dropDraft(action);
}

document.addEventListener("click", (event) => {
  const link = /** @type {Element} */ (event.target).closest("a");
  if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (link.getAttribute("aria-haspopup") === "dialog") {
    event.preventDefault();
    if (dialog().contains(link)) switchDialog(link);
    else openDialog(link.href);
  } else if (link.classList.contains("cancel") && dialog().contains(link)) {
    event.preventDefault();
    dialog().close();
  } else if (link.classList.contains("sign-in") && dialog().contains(link)) {
    reopenAfterSignIn();
  }
});

/** @param {HTMLFormElement} form */
export const queryOf = (form) => new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));

// A selection of rows, on its way to the dialog that asks about them.
document.addEventListener("submit", (event) => {
  const button = event.submitter;
  if (button?.getAttribute("aria-haspopup") !== "dialog") return;
  event.preventDefault();
  openDialog(`${button.getAttribute("formaction")}?${queryOf(/** @type {HTMLFormElement} */ (event.target))}`);
});

// A refusal, or a secret, is shown even if its dialog was closed while it was on its way.
document.addEventListener("afterpatch", (event) => {
  if (/** @type {CustomEvent<string>} */ (event).detail !== "#dialog-body") return;
  if (!dialog().open) dialog().showModal();
  // The focus was on what this has replaced. A browser would begin at the first control.
  if (!dialog().contains(document.activeElement) || document.activeElement === dialog()) firstControl()?.focus();
});

document.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLTextAreaElement && target.matches(".early-text")) earlyText.text = target.value.trim();
});

document.addEventListener(
  "close",
  () => {
    if (dialog().open) return;
    opening.abort();
    dialog().removeAttribute("aria-busy");
    // A secret that was shown once does not stay in the page.
    document.getElementById("dialog-body")?.replaceChildren();
  },
  true,
);

document.addEventListener("arrived", () => dialog().open || opening.abort());

function reopen() {
  const { account, url, action } = JSON.parse(sessionStorage.getItem(REOPEN) ?? "{}");
  sessionStorage.removeItem(REOPEN);
  if (!url || account !== document.body.dataset.account) return;
  if (!action || draftOf(action).length > 0) openDialog(url);
}

reopen();
