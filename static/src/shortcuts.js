// A page's one-key shortcuts. Each presses a control that is on the page, so the keys do nothing that a click could not.
import { explain } from "./dialog.js";

const KEYS_OFF = "moderation keys off";
const NO_SUCH_SHORTCUT = "It is not a shortcut, or its action is no longer available for this";

/** @param {string} selector */
export const all = (selector) => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);

/** @param {string} key */
export const keyedControls = (key) => all("[data-key]").filter((control) => control.dataset.key === key && control.checkVisibility());

/**
 * @param {string} page The id of an element that only that page has.
 * @param {string} subject What the page's keys act on.
 * @param {(key: string) => HTMLElement | null | undefined} controlFor
 * @param {(control: HTMLElement) => void} press
 */
export function addShortcuts(page, subject, controlFor, press) {
  document.addEventListener(
    "keydown",
    (event) => {
      const typing = /** @type {Element} */ (event.target).closest("input:not([type=checkbox]), textarea, select");
      if (typing || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
      if (!document.getElementById(page) || document.querySelector("dialog[open]") || localStorage.getItem(KEYS_OFF)) return;
      const control = controlFor(event.key);
      // A letter whose action is not available, perhaps since a colleague has just done it, may be followed by a reason.
      if (!control && (!/^\p{L}$/u.test(event.key) || "jk".includes(event.key))) return;
      event.preventDefault();
      event.stopImmediatePropagation();
      if (!control) return explain(`“${event.key}” does nothing here`, `${NO_SUCH_SHORTCUT} ${subject}.`);
      // A key that is held down must not decide one thing after another.
      if (!event.repeat || "jk".includes(event.key)) press(control);
    },
    true,
  );
}

document.addEventListener("change", (event) => {
  const input = /** @type {HTMLInputElement} */ (event.target);
  if (input.id === "keys-off") localStorage.setItem(KEYS_OFF, input.checked ? "yes" : "");
});

function showKeysOff() {
  const input = document.getElementById("keys-off");
  if (input instanceof HTMLInputElement) input.checked = Boolean(localStorage.getItem(KEYS_OFF));
}
document.addEventListener("afterpatch", showKeysOff);
document.addEventListener("arrived", showKeysOff);
showKeysOff();
