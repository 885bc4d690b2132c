// The moderation queue's shortcuts.
import "./moderation-dialogs.js";
import { addShortcuts, all, keyedControls } from "./shortcuts.js";

const PICKS = "moderation picks";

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
  const keyed = keyedControls(key);
  // While cases are selected, an action is for all of them.
  const control = keyed.find((each) => each.closest("#selection")) ?? keyed[0];
  if (key === "j" || key === "k") return control ?? neighbour(key === "j" ? 1 : -1);
  if (key === "x") return currentRow()?.parentElement?.querySelector("input");
  return key === "*" ? document.getElementById("pick-all") : control;
}

addShortcuts("moderation", "case", controlFor, (control) => {
  if (control.matches("summary")) control.focus();
  control.click();
  if (control.matches("#filters[open] > summary")) document.getElementById("field-sender")?.focus();
});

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
}

// It captures, so that it comes before "select all" does its work.
document.addEventListener("change", dropUnticked, true);

document.addEventListener("beforepatch", () => {
  lastRow = currentRow()?.parentElement?.nextElementSibling?.querySelector("a") ?? lastRow;
});

document.addEventListener("arrived", arrive);
arrive();
