// Keys pressed while a dialog or a page is on its way belong to it. They wait here, and are played when it arrives.

/** @typedef {{key: string, shiftKey?: boolean, ctrlKey?: boolean, metaKey?: boolean, pasted?: boolean}} Stroke */

const EDITING_KEYS = ["Enter", "Tab", "Backspace", "Delete", "ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"];
const TEXT_FIELD = ":is(textarea, input:not([type=checkbox], [type=radio]))";
const FOCUSABLE = "a[href], button, input:not([type=hidden]), textarea, select, summary";

/** @type {Stroke[]} */
let waiting = [];
let holds = 0;

/** @param {Stroke} stroke */
const isText = ({ key, ctrlKey, metaKey, pasted }) => pasted || ([...key].length === 1 && !ctrlKey && !metaKey);

/** @param {EventTarget | null} target */
const takesText = (target) => target instanceof Element && target.matches(`${TEXT_FIELD}:not([readonly])`);

// The focus stays a moment in a dialog that has just closed.
const focused = () => (document.activeElement?.checkVisibility() ? document.activeElement : document.body);

/**
 * Makes keys wait until the returned function is called. Typing into a field that takes it goes on as usual.
 * @returns {(failed?: boolean) => void} After a failure only the text is played, so that nothing is confirmed unseen.
 */
export function holdKeys() {
  holds++;
  return (failed) => {
    if (failed) waiting = waiting.filter(isText);
    // Whatever follows from the answer, such as the next page, takes its own hold first.
    setTimeout(() => {
      holds--;
      if (failed && !takesText(focused())) waiting = [];
      while (holds === 0 && waiting.length > 0) play(/** @type {Stroke} */ (waiting.shift()));
    });
  };
}

/**
 * Offers a key to the page's listeners, and then does what the browser would have, since it ignores a script's keys.
 * @param {Stroke} stroke
 */
function play(stroke) {
  if (!stroke.pasted && !focused().dispatchEvent(new KeyboardEvent("keydown", { ...stroke, bubbles: true, cancelable: true }))) return;
  const target = /** @type {HTMLInputElement} */ (focused());
  if (stroke.key === "Tab") return moveFocus(target, stroke.shiftKey ? -1 : 1);
  if (!takesText(target)) {
    if (stroke.key === "Enter" && target.matches("a, button, summary")) target.click();
    if (stroke.key === " " && target.matches("input")) target.click();
    return;
  }
  // execCommand is the only way to edit at the caret that keeps the undo history and raises an input event.
  if (isText(stroke)) document.execCommand("insertText", false, stroke.key);
  if (stroke.key === "Backspace") document.execCommand("delete");
  if (stroke.key === "Delete") document.execCommand("forwardDelete");
  if (stroke.key === "ArrowLeft" || stroke.key === "ArrowRight") {
    getSelection()?.modify(stroke.shiftKey ? "extend" : "move", stroke.key === "ArrowLeft" ? "left" : "right", "character");
  }
  if (stroke.key === "Enter" && target.matches("textarea")) document.execCommand("insertText", false, "\n");
  if (stroke.key === "Enter" && target.matches("input")) target.form?.requestSubmit();
}

/** @param {Element} root */
export function tabStops(root) {
  const focusable = /** @type {HTMLElement[]} */ ([...root.querySelectorAll(FOCUSABLE)]);
  return focusable.filter((stop) => stop.checkVisibility());
}

/**
 * @param {HTMLElement} from
 * @param {1 | -1} step
 */
function moveFocus(from, step) {
  const stops = tabStops(from.closest("dialog") ?? document.body);
  stops[stops.indexOf(from) + step]?.focus();
}

/**
 * @param {Event} event
 * @param {Stroke | undefined} stroke
 */
function hold(event, stroke) {
  event.preventDefault();
  event.stopImmediatePropagation();
  if (stroke) waiting.push(stroke);
}

/** @param {Event} event */
const mustWait = (event) => event.isTrusted && holds > 0 && (waiting.length > 0 || !takesText(event.target));

addEventListener(
  "keydown",
  (event) => {
    if (event.key === "Escape") waiting = [];
    // Ctrl with Alt is how Windows reports AltGr, which types a character.
    const stroke = { key: event.key, shiftKey: event.shiftKey, ctrlKey: event.ctrlKey && !event.altKey, metaKey: event.metaKey };
    const isOurs = isText(stroke) || event.key === "k" || (EDITING_KEYS.includes(event.key) && !event.altKey);
    if (!isOurs || !mustWait(event)) return;
    // A key that is held down would run on unseen.
    hold(event, event.repeat ? undefined : stroke);
  },
  true,
);

addEventListener(
  "paste",
  (event) => {
    if (mustWait(event)) hold(event, { key: event.clipboardData?.getData("text") ?? "", pasted: true });
  },
  true,
);
