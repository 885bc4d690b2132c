// Some lists of options are live: the board's filters, and the policy preview's sessions. A choice not yet sent outlasts their update.
const lists = () => /** @type {HTMLSelectElement[]} */ ([...document.querySelectorAll(":is(#board-filters, #preview) select")]);
/** @type {string[]} */
let chosen = [];
document.addEventListener("beforepatch", () => (chosen = lists().map((select) => select.value)));
document.addEventListener("afterpatch", () => {
  for (const [i, select] of lists().entries()) {
    const choice = [...select.options].find((option) => option.value === chosen[i]);
    if (choice && !choice.selected) choice.selected = true;
  }
});
