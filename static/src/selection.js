// What a reader has ticked, chosen or unfolded stays so through live updates.

/** @type {Element[]} */
let held = [];
/** @type {string[]} */
let chosen = [];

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

document.addEventListener("arrived", () => setTimeout(count));
document.addEventListener("acted", () => pickAll(false));
count();
