// What a reader has ticked, chosen or unfolded stays so through live updates. Ticks also last while their list does.
import { shownList } from "./place.js";

/** @type {Element[]} */
let held = [];
/** @type {string[]} */
let chosen = [];
/** @type {HTMLInputElement[]} */
let ticked = [];

// These lists of options are live: the board's filters, and the policy preview's sessions.
const liveLists = () => /** @type {HTMLSelectElement[]} */ ([...document.querySelectorAll(":is(#board-filters, #preview) select")]);

const picks = () => /** @type {HTMLInputElement[]} */ ([...document.querySelectorAll("[name=pick][type=checkbox]")]);

function count() {
  const ticked = picks().filter((pick) => pick.checked).length;
  const output = document.querySelector("#selection output");
  if (output && output.textContent !== String(ticked)) output.textContent = String(ticked);
  const all = document.getElementById("pick-all");
  if (all instanceof HTMLInputElement) all.checked = ticked > 0 && ticked === picks().length;
}

/** @param {boolean} checked */
function pickAll(checked) {
  for (const pick of picks()) pick.checked = checked;
  count();
}

document.addEventListener("change", (event) => {
  const input = /** @type {HTMLInputElement} */ (event.target);
  // Once let go of, a case on another page must not come back with "select all".
  for (const carried of picks()) if (carried.hidden && !carried.checked) carried.remove();
  if (input.id === "pick-all") pickAll(input.checked);
  else count();
});

document.addEventListener("beforepatch", () => {
  held = [...document.querySelectorAll("[name=pick]:checked, details[open]")];
  chosen = liveLists().map((list) => list.value);
});

document.addEventListener("afterpatch", () => {
  for (const before of held) {
    const element = document.getElementById(before.id) ?? before;
    if (element instanceof HTMLInputElement) element.checked = true;
    if (element instanceof HTMLDetailsElement) element.open = true;
  }
  for (const [i, list] of liveLists().entries()) {
    const choice = [...list.options].find((option) => option.value === chosen[i]);
    if (choice && !choice.selected) choice.selected = true;
  }
  count();
});

/** @param {string} list */
const withoutPage = (list) => list.replace(/[?&]page=[^&]*/g, "").replaceAll("?", "&");

document.addEventListener("leaving", () => (ticked = picks().filter((pick) => pick.checked)));

document.addEventListener("arrived", (event) => {
  const { before, filters } = /** @type {CustomEvent<import("./navigation.js").Arrival>} */ (event).detail;
  const isSameList = before.list && withoutPage(before.list) === withoutPage(shownList());
  for (const old of filters || isSameList ? ticked.filter((pick) => !pick.isConnected) : []) {
    const box = document.getElementById(`pick-${old.value}`);
    if (box instanceof HTMLInputElement) box.checked = true;
    // A row with no such box has been decided since. A case on another page of the queue gets a box that is not shown.
    const isOnAnotherPage = !filters && (old.hidden || before.list !== shownList()) && !document.getElementById(old.value.split("-")[0]);
    if (!box && isOnAnotherPage) document.querySelector("#moderation ~ #selection")?.append(Object.assign(old, { hidden: true, id: "" }));
  }
  ticked = [];
  count();
});
document.addEventListener("acted", () => pickAll(false));
count();
