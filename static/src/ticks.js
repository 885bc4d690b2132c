// Counts the rows that are ticked, and keeps their ticks for as long as their list is shown: through updates, filters and panes.
import { shownList } from "./place.js";

/** The boxes that were ticked before the last patch or page.
 * @type {HTMLInputElement[]} */
let tickedBefore = [];
/** The values of ticked rows that a filter has taken out of sight. No act is on them until they are back.
 * @type {Set<string>} */
const filteredOut = new Set();

const boxes = () => /** @type {HTMLInputElement[]} */ ([...document.querySelectorAll("[name=pick][type=checkbox]")]);
const ticked = () => boxes().filter((box) => box.checked);

/**
 * @param {string} value
 * @returns {boolean} Whether the page has such a box.
 */
function tick(value) {
  const box = /** @type {HTMLInputElement | null} */ (document.getElementById(`pick-${value}`));
  if (box) box.checked = true;
  return box !== null;
}

function showCount() {
  const count = ticked().length;
  const output = document.querySelector("#selection output");
  if (output && output.textContent !== String(count)) output.textContent = String(count);
  const all = document.getElementById("pick-all");
  if (all instanceof HTMLInputElement) all.checked = count > 0 && count === boxes().length;
}

/** @param {boolean} checked */
function setAll(checked) {
  for (const box of boxes()) box.checked = checked;
  if (!checked) filteredOut.clear();
  showCount();
}

/**
 * Keeps a case that is on another page of the queue in the selection, by a box that is not shown.
 * @param {HTMLInputElement} box
 */
function carryAlong(box) {
  // A row that is here with another box has been decided since.
  const [caseID] = box.value.split("-");
  if (document.getElementById(caseID)) return;
  document.querySelector("#moderation ~ #selection")?.append(Object.assign(box, { hidden: true, id: "" }));
}

/** @param {string} list */
const pathOf = (list) => list.split("?")[0];

/** @param {string} list */
const withoutPage = (list) => list.replace(/[?&]page=[^&]*/g, "").replaceAll("?", "&");

/** @param {import("./navigation.js").Arrival} arrival */
function restoreTicks({ before, filters }) {
  const isSameList = filters || (before.list && pathOf(before.list) === pathOf(shownList()));
  if (!isSameList) return filteredOut.clear();
  for (const value of filteredOut) if (tick(value)) filteredOut.delete(value);

  const isFilteredAnew = filters || withoutPage(before.list) !== withoutPage(shownList());
  const isAnotherPage = before.list !== shownList();
  for (const box of tickedBefore) {
    if (box.isConnected || tick(box.value)) continue;
    if (isFilteredAnew) filteredOut.add(box.value);
    else if (isAnotherPage || box.hidden) carryAlong(box);
  }
}

document.addEventListener("change", (event) => {
  const input = /** @type {HTMLInputElement} */ (event.target);
  // Once let go of, a case on another page must not come back with "select all".
  for (const box of boxes()) if (box.hidden && !box.checked) box.remove();
  if (input.id === "pick-all") setAll(input.checked);
  else showCount();
});

for (const name of ["beforepatch", "leaving"]) document.addEventListener(name, () => (tickedBefore = ticked()));
document.addEventListener("afterpatch", () => {
  for (const box of tickedBefore) tick(box.value);
  showCount();
});
document.addEventListener("arrived", (event) => {
  restoreTicks(/** @type {CustomEvent} */ (event).detail);
  showCount();
});
document.addEventListener("acted", () => setAll(false));
showCount();
