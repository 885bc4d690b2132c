// The moderation desk's keys. Each presses a control that is on the page, so the keys do nothing that a click could not.
import "./moderation-dialogs.js";

const KEYS_OFF = "moderation keys off";
const PICKS = "moderation picks";

/** @param {string} selector */
const all = (selector) => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);
const currentRow = () => document.querySelector(".queue [aria-current]");
/** @type {Element | null | undefined} */
let lastRow = null;

/**
 * The next or previous case, or the page that holds it.
 * @param {1 | -1} step
 */
function neighbour(step) {
  const rows = all(".queue a.row");
  const at = rows.findIndex((row) => row === currentRow());
  if (at < 0) {
    // A colleague has closed this case, so its place in the queue is where it last was.
    return (lastRow?.isConnected && /** @type {HTMLElement} */ (lastRow)) || rows[0];
  }
  return rows[at + step] ?? all("#cases .pager a").find((link) => link.textContent?.trim() === (step > 0 ? "Next" : "Previous"));
}

/** @param {string} key */
function controlFor(key) {
  const keyed = all("[data-key]").filter((control) => control.dataset.key === key && control.checkVisibility());
  // While cases are selected, an act is for all of them.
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
    if (!document.getElementById("desk") || document.querySelector("dialog[open]") || localStorage.getItem(KEYS_OFF)) return;
    const control = controlFor(event.key);
    if (!control) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    // A key that is held down must not decide one case after another.
    if (event.repeat && !"jk".includes(event.key)) return;
    if (control.matches("summary")) control.focus();
    if (control.matches(".queue a")) sessionStorage.setItem(PICKS, JSON.stringify(all("[name=pick]:checked").map((pick) => pick.id)));
    control.click();
  },
  true,
);

// Moving loads a page, and the selection comes along.
for (const id of JSON.parse(sessionStorage.getItem(PICKS) ?? "[]")) {
  const pick = document.getElementById(id);
  if (pick instanceof HTMLInputElement) pick.checked = true;
}
sessionStorage.removeItem(PICKS);
currentRow()?.scrollIntoView({ block: "nearest" });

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
showKeysOff();
