// Moves the person's read position over the messages that have been on the screen of a tab in view.
// After a patch, scroll.js puts the pane in its place first.
import { messages, pane, run } from "./scroll.js";

/** How long after a change the screen is looked at. Under a flood it is also the time between two requests. */
const LOOK_AFTER_MS = 400;
const RETRY_MS = 3000;
/** A message's last pixels are padding. */
const SLACK_PX = 10;
const ABOVE_LINE_PX = 56;

let timer = 0;
let changedMeanwhile = false;
/** The highest number that this page has reported. */
let reported = 0;
let wasMarked = false;
/** It was marked unread while this page was open, which reading it on this page must not undo. */
let paused = false;
/** The tab was left with nothing unread, so it returns to whatever came meanwhile. */
let returning = false;

const position = () => document.getElementById("reading");
const readTo = () => Math.max(reported, Number(position()?.dataset.readTo));

/**
 * @param {(message: Element) => boolean} counts
 * @returns {number} The number of the last such message, or 0. Numbers have no gaps.
 */
function lastWhere(counts) {
  const index = messages().map(counts).lastIndexOf(true);
  return index < 0 ? 0 : run().first + index;
}

/** The last message whose end is on the screen. A phone that shows the list has a pane with no height. */
function lastSeen() {
  const box = pane()?.getBoundingClientRect();
  if (!box?.height || document.hidden || document.querySelector("dialog[open]")) return 0;
  const edge = Math.min(box.bottom, innerHeight) + SLACK_PX;
  return lastWhere((message) => message.getBoundingClientRect().bottom <= edge);
}

/** It takes no patch from the answer, which would replace a toast. The stream shows the change. */
async function report() {
  const action = position()?.dataset.action;
  const seq = action && !paused ? lastSeen() : 0;
  if (!action || seq <= readTo()) return true;
  const headers = { "Datastar-Request": "true", "Meshdeck-Background": "true" };
  const answer = await fetch(action, { method: "POST", headers, body: new URLSearchParams({ seq: String(seq) }), keepalive: true })
    .then((response) => response.text())
    .catch(() => "");
  const done = answer.includes('"done":true');
  if (done && action === position()?.dataset.action && !paused) reported = seq;
  return done;
}

/** One request goes at a time. */
function lookSoon(delay = LOOK_AFTER_MS) {
  changedMeanwhile = true;
  timer ||= setTimeout(async () => {
    changedMeanwhile = false;
    const done = await report();
    timer = 0;
    if (!done) lookSoon(RETRY_MS);
    else if (changedMeanwhile) lookSoon();
  }, delay);
}

function showNewLine() {
  const [line, body] = [document.getElementById("new"), pane()];
  if (!line || !body) return;
  const below = line.getBoundingClientRect().top - body.getBoundingClientRect().top;
  if (below < 0 || below > body.clientHeight - ABOVE_LINE_PX) body.scrollTop += below - ABOVE_LINE_PX;
}

const isMarked = () => position()?.hasAttribute("data-marked") ?? false;

function begin() {
  reported = 0;
  paused = returning = false;
  wasMarked = isMarked();
  if (!location.hash && !new URLSearchParams(location.search).has("newest")) showNewLine();
  lookSoon();
}

/** The stream's address holds the line's place. A hidden tab has no stream, and opens the next at the new address. */
function moveLineToEnd() {
  const link = /** @type {HTMLAnchorElement | null} */ (document.querySelector("#stream a"));
  if (!link || !position() || readTo() < lastWhere(() => true)) return;
  const address = new URL(link.href);
  address.searchParams.set("new", String(readTo()));
  address.searchParams.sort();
  link.setAttribute("href", address.pathname + address.search);
  returning = true;
}

document.addEventListener("afterpatch", () => {
  if (isMarked() !== wasMarked) {
    paused = wasMarked = isMarked();
    reported = 0;
  }
  lookSoon();
});
document.addEventListener("caughtup", () => {
  if (returning) showNewLine();
  returning = false;
});
document.addEventListener("visibilitychange", () => (document.hidden ? moveLineToEnd() : lookSoon()));
// Neither of the first two bubbles.
for (const name of ["scroll", "close", "resize"]) addEventListener(name, () => lookSoon(), true);
document.addEventListener("submit", (event) => {
  if (position()?.contains(/** @type {Node} */ (event.target))) document.getElementById("pane-menu")?.hidePopover();
});
document.addEventListener("arrived", begin);
begin();
