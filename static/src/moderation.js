// The moderation queue's shortcuts. Each presses a control that is on the page, so the keys do nothing that a click could not.
import { explain } from "./dialog.js";
import "./moderation-dialogs.js";

const KEYS_OFF = "moderation keys off";
const PICKS = "moderation picks";
const NO_SUCH_SHORTCUT = "It is not a shortcut, or its action is no longer available for this case.";

/** @param {string} selector */
const all = (selector) => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);
const currentRow = () => document.querySelector(".queue [aria-current]");
/** @type {Element | null | undefined} */
let lastRow = null;

/**
 * The next case that no colleague has taken, or the previous case, or else the page that holds it.
 * @param {1 | -1} step
 */
function neighbour(step) {
  const rows = all(".queue a.row");
  let at = rows.findIndex((row) => row === currentRow());
  // If a colleague has closed this case, its place in the queue is just before the row that followed it.
  if (at < 0) at = Math.max(0, rows.findIndex((row) => row === lastRow)) - (step > 0 ? 1 : 0);
  const row = step > 0 ? rows.slice(at + 1).find((each) => !each.closest("[data-taken]")) : rows[at - 1];
  return row ?? neighbouringPage(step);
}

/**
 * The pager's link, made to open the case at which the step arrives.
 * @param {1 | -1} step
 */
function neighbouringPage(step) {
  const link = all("#cases .pager a").find((each) => each.textContent?.trim() === (step > 0 ? "Next" : "Previous"));
  if (!(link instanceof HTMLAnchorElement)) return undefined;
  const address = new URL(link.href);
  address.searchParams.set("at", step > 0 ? "free" : "last");
  link.href = address.pathname + address.search;
  return link;
}

/** @param {string} key */
function controlFor(key) {
  const keyed = all("[data-key]").filter((control) => control.dataset.key === key && control.checkVisibility());
  // While cases are selected, an action is for all of them.
  const control = keyed.find((each) => each.closest("#selection")) ?? keyed[0];
  if (key === "j" || key === "k") return control ?? neighbour(key === "j" ? 1 : -1);
  if (key === "x") return currentRow()?.parentElement?.querySelector("input");
  return key === "*" ? document.getElementById("pick-all") : control;
}

document.addEventListener(
  "keydown",
  (event) => {
    const typing = /** @type {Element} */ (event.target).closest("input:not([type=checkbox]), textarea, select");
    if (typing || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (!document.getElementById("moderation") || document.querySelector("dialog[open]") || localStorage.getItem(KEYS_OFF)) return;
    const control = controlFor(event.key);
    // A letter whose action is not available, perhaps since a colleague has just done it, may be followed by a reason.
    if (!control && (!/^\p{L}$/u.test(event.key) || "jk".includes(event.key))) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (!control) return explain(`“${event.key}” does nothing here`, NO_SUCH_SHORTCUT);
    // A key that is held down must not decide one case after another.
    if (event.repeat && !"jk".includes(event.key)) return;
    if (control.matches("summary")) control.focus();
    control.click();
    if (control.matches("#filters[open] > summary")) document.getElementById("field-sender")?.focus();
  },
  true,
);

// Moving replaces the page, and the selection comes along.
document.addEventListener(
  "click",
  (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    if (!(/** @type {Element} */ (event.target).closest(".queue a, #cases .pager a"))) return;
    sessionStorage.setItem(PICKS, JSON.stringify(all("[name=pick]:checked").map((pick) => pick.getAttribute("value"))));
  },
  true,
);

/**
 * Ticks a case again. One on another page of the queue gets a box that is not shown.
 * @param {string} value The case's id and the version that was seen.
 */
function restorePick(value) {
  const box = document.getElementById(`pick-${value}`);
  if (box instanceof HTMLInputElement) box.checked = true;
  // A row with no such box has been decided since, which drops its tick on a page that stays open too.
  if (box || document.getElementById(value.split("-")[0])) return;
  const carried = Object.assign(document.createElement("input"), { type: "checkbox", name: "pick", value, checked: true, hidden: true });
  document.getElementById("selection")?.append(carried);
}

/** Once let go of, a case on another page must not come back with "select all". */
function dropUnticked() {
  for (const carried of all("#selection [name=pick]:not(:checked)")) carried.remove();
}

function arrive() {
  for (const value of JSON.parse(sessionStorage.getItem(PICKS) ?? "[]")) restorePick(value);
  sessionStorage.removeItem(PICKS);
  // Has the selection counted again.
  document.querySelector("#moderation ~ #selection")?.dispatchEvent(new Event("change", { bubbles: true }));
  currentRow()?.scrollIntoView({ block: "nearest" });
  showKeysOff();
}

// It captures, so that it comes before "select all" does its work.
document.addEventListener("change", dropUnticked, true);

document.addEventListener("beforepatch", () => {
  lastRow = currentRow()?.parentElement?.nextElementSibling?.querySelector("a") ?? lastRow;
});

document.addEventListener("change", (event) => {
  const input = /** @type {HTMLInputElement} */ (event.target);
  if (input.id === "keys-off") localStorage.setItem(KEYS_OFF, input.checked ? "yes" : "");
});

function showKeysOff() {
  const input = document.getElementById("keys-off");
  if (input instanceof HTMLInputElement) input.checked = Boolean(localStorage.getItem(KEYS_OFF));
}
document.addEventListener("afterpatch", showKeysOff);
document.addEventListener("arrived", arrive);
arrive();
