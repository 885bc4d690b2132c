// The moderation queue's shortcuts.
import "./moderation-dialogs.js";
import { addShortcuts, all, keyedControls } from "./shortcuts.js";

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
  if (at < 0) {
    const follower = Math.max(0, rows.findIndex((row) => row === lastRow));
    at = step > 0 ? follower - 1 : follower;
  }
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

document.addEventListener("beforepatch", () => {
  lastRow = currentRow()?.parentElement?.nextElementSibling?.querySelector("a") ?? lastRow;
});
