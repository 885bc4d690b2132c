// The inbox's shortcuts, and the pause that keeps a tap or a key from answering an item that its person has not seen.
import { explain } from "./dialog.js";
import { addShortcuts, all, keyedControls } from "./shortcuts.js";

/** Longer than the gap in a double tap, and shorter than it takes to read anything. */
const PAUSE_MS = 500;

const inbox = () => document.getElementById("inbox");
const shownVersion = () => document.querySelector("#inbox [data-version]")?.getAttribute("data-version");
const shownMessage = () => document.querySelector("#inbox [data-message]")?.getAttribute("data-message") ?? "";

/** @param {EventTarget | null} target */
const isSnoozes = (target) => target === document.getElementById("inbox-snoozes");

let version = shownVersion();
let readyAt = 0;
/** When the pointer or the key that is now acting went down. */
let pressedAt = Infinity;
let timer = 0;

function pause() {
  version = shownVersion();
  if (!version) return;
  readyAt = performance.now() + PAUSE_MS;
  inbox()?.setAttribute("data-unready", "");
  clearTimeout(timer);
  timer = setTimeout(() => inbox()?.removeAttribute("data-unready"), PAUSE_MS);
}

const isReady = () => Math.min(pressedAt, performance.now()) >= readyAt;

/** An item's row quotes its newest message, which may come after several screens of others. */
function showMessage() {
  const [message, scroller] = [document.getElementById(shownMessage()), document.querySelector(".inbox-scroll")];
  if (message && scroller) scroller.scrollTop += message.getBoundingClientRect().top - scroller.getBoundingClientRect().top;
}

/** A reply is to the message that was newest when its first word was typed. */
function replyToNewest() {
  const replyTo = /** @type {HTMLInputElement | null} */ (document.querySelector(".inbox-reply:has(:placeholder-shown) [name=reply_to]"));
  if (!replyTo || !shownMessage()) return;
  replyTo.value = shownMessage();
  showMessage();
}

document.addEventListener("arrived", () => {
  pause();
  showMessage();
});
document.addEventListener("afterpatch", () => {
  if (version === shownVersion()) return;
  pause();
  replyToNewest();
});
showMessage();

// The tap that closes the snoozes must not go on to the button below them.
document.addEventListener("beforetoggle", (event) => event.newState === "closed" && isSnoozes(event.target) && pause(), true);

// A finger that went down before the item appeared was not meant for it, however late it lifts.
addEventListener("pointerdown", () => (pressedAt = performance.now()), true);
addEventListener("click", () => setTimeout(() => (pressedAt = Infinity)), true);
addEventListener(
  "keydown",
  (event) => {
    pressedAt = Infinity;
    const target = /** @type {HTMLElement} */ (event.target);
    if (!inbox()?.contains(target)) return;
    if (event.key === "Enter" && event.repeat && target.matches("a, button")) event.preventDefault();
    if (event.key === "Escape" && !event.isComposing && target.matches("textarea")) target.blur();
  },
  true,
);

// Every answer is a form's, whether it was tapped, keyed, or typed ahead while the page was on its way.
document.addEventListener(
  "submit",
  (event) => {
    if (inbox()?.contains(/** @type {Node} */ (event.target)) && !isReady()) event.preventDefault();
  },
  true,
);

/** @param {string} key */
function controlFor(key) {
  if (key === "Enter" && document.activeElement?.matches("a, button, summary")) return undefined;
  const keyed = keyedControls(key);
  // While the snoozes are open, a digit is one of theirs and never a choice.
  if (document.querySelector("#inbox-snoozes:popover-open") && /\d/.test(key)) return keyed.find((each) => each.closest("[popover]"));
  if (key === "r") return all(".inbox-reply textarea").find((box) => box.checkVisibility());
  const opensFirst = (key === "j" || key === "Enter") && !document.getElementById("inbox-item");
  return opensFirst ? all("#inbox-list a.row")[0] : keyed[0];
}

/** @param {HTMLElement} control */
function press(control) {
  const decidesInDialog = control.matches(".inbox-decisions [aria-haspopup]");
  // The words that follow such a key need somewhere to go.
  if (decidesInDialog && !isReady()) return explain("This item has only just appeared", "Look at it, then press the key again.");
  // A yes cannot be taken back, so its key only goes to its button, where Enter confirms it.
  if (control.matches("textarea") || (control.matches("button[data-key=y]") && isReady())) return control.focus();
  control.click();
}

addShortcuts("inbox", "item", controlFor, press);
