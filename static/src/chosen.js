// What a reader has chosen in a list of options, or unfolded, stays so through live updates.

/** @type {Element[]} */
let unfolded = [];
/** @type {string[]} */
let chosen = [];

// These lists of options are live: the board's filters, and the policy preview's sessions.
const liveLists = () => /** @type {HTMLSelectElement[]} */ ([...document.querySelectorAll(":is(#board-filters, #preview) select")]);

document.addEventListener("beforepatch", () => {
  unfolded = [...document.querySelectorAll("details[open]")];
  chosen = liveLists().map((list) => list.value);
});

document.addEventListener("afterpatch", () => {
  for (const before of unfolded) {
    const element = document.getElementById(before.id) ?? before;
    if (element instanceof HTMLDetailsElement) element.open = true;
  }
  for (const [i, list] of liveLists().entries()) {
    const choice = [...list.options].find((option) => option.value === chosen[i]);
    if (choice && !choice.selected) choice.selected = true;
  }
});
