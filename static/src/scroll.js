// Holds a conversation still under its reader, and moves the run of messages that the stream shows as they scroll.
// At the newest message the run grows. Anywhere else it is those around the reader, and the far end makes way.
import { connect, follow } from "./live.js";
import { placeAt } from "./place.js";

const AT_END_PX = 8;
/** More is loaded this many screens before the edge of the run. */
const LOAD_WITHIN = 2;
const LOOK_AFTER_MS = 60;

/** @type {{id: string, seq: number, bottom: number} | undefined} The message that is being read, and its place. */
let held;
let following = false;
/** The stream is on its way to another run of messages. */
let moving = false;
/** The reader has asked for the newest message, which has not come yet. */
let leaping = false;
/** How many messages there were when the reader came, or was last at the end. */
let seenTotal = 0;
/** The first message's number before the last patch. */
let firstBefore = Infinity;
let timer = 0;
/** @type {{pane: string, message: typeof held} | undefined} What was being read on the last page, unless that was the newest. */
let left;
/** @type {WeakMap<import("./place.js").Place, typeof left>} */
const leftAt = new WeakMap();

export const pane = () => /** @type {HTMLElement | null} */ (document.querySelector("#history .pane-body"));
export const messages = () => [...document.querySelectorAll("#history li.message")];
const newestLink = () => document.querySelector("#history .newest a")?.getAttribute("href");

/** Messages' numbers, which have no gaps: the first shown, the newest of all, and the last shown that the reader wrote. */
export function run() {
  const { first, total, wrote } = document.getElementById("run")?.dataset ?? {};
  return { first: Number(first), total: Number(total), wrote: Number(wrote) };
}

/** @param {Element} body One that opens at its end counts its scroll from there. */
const fromEnd = (body) => (body.matches(".from-end") ? -body.scrollTop : body.scrollHeight - body.clientHeight - body.scrollTop);

/** @param {Element} body */
const isAtNewest = (body) => fromEnd(body) < AT_END_PX && !newestLink();

/** @param {number} y The first message that ends below this, or else the last. */
function messageAt(y) {
  const all = messages();
  const message = all.find((each) => each.getBoundingClientRect().bottom > y) ?? all.at(-1);
  return message && { id: message.id, seq: run().first + all.indexOf(message), bottom: message.getBoundingClientRect().bottom };
}

/**
 * @param {"around" | "since"} kind
 * @param {number} seq
 */
function moveRun(kind, seq) {
  const link = /** @type {HTMLAnchorElement} */ (document.querySelector("#stream a"));
  const { pathname, searchParams: query } = new URL(link.href);
  if (query.get(kind) === String(seq)) return;
  query.delete(kind === "around" ? "since" : "around");
  query.set(kind, String(seq));
  query.sort();
  link.setAttribute("href", `${pathname}?${query}`);
  moving = true;
  connect();
}

const isPinned = () => document.querySelector("#stream a[href*='around=']") !== null;

/**
 * Whether the reader is near an edge of the run that has more messages beyond it.
 * @param {Element} body
 */
function isNearUnloaded(body) {
  const near = LOAD_WITHIN * body.clientHeight;
  const below = fromEnd(body);
  const above = body.scrollHeight - body.clientHeight - below;
  return (run().first > 1 && above < near) || (Boolean(newestLink()) && below < near);
}

/** @param {boolean} scrolled Otherwise the page has changed, which is a reason to move only if it pushes the reader out. */
function look(scrolled) {
  const body = pane();
  if (!body?.clientHeight || leaping) return;
  const { first, total } = run();
  if (isAtNewest(body)) seenTotal = total;
  offerNewest(total - seenTotal, body);
  if (moving) return;
  if (isAtNewest(body)) {
    if (isPinned()) moveRun("since", first - 1);
    return;
  }
  const isPushed = first > firstBefore && !isPinned();
  const wantsMore = scrolled && isNearUnloaded(body);
  if (!isPushed && !wantsMore) return;
  const middle = messageAt(body.getBoundingClientRect().top + body.clientHeight / 2);
  if (middle) moveRun("around", middle.seq);
}

/**
 * @param {number} unseen
 * @param {HTMLElement} body
 */
function offerNewest(unseen, body) {
  const isAtEnd = fromEnd(body) < AT_END_PX;
  const isFar = fromEnd(body) > body.clientHeight || Boolean(newestLink());
  const offer = /** @type {HTMLElement} */ (document.getElementById("to-newest"));
  const button = /** @type {HTMLElement} */ (offer.firstElementChild);
  const words = unseen > 0 ? `${unseen.toLocaleString("en")} new message${unseen > 1 ? "s" : ""}` : "Go to the newest";
  const failure = !isAtEnd && document.querySelector("#unsent .failed") && "A message was not sent";
  offer.hidden = unseen <= 0 && !isFar && !failure;
  button.classList.toggle("btn-primary", unseen > 0);
  if (button.textContent !== (failure || words)) button.textContent = failure || words;
}

export function goToNewest() {
  const body = pane();
  const newest = newestLink();
  held = undefined;
  if (body) body.scrollTop += fromEnd(body);
  if (!newest || leaping) return;
  leaping = moving = true;
  follow(newest);
}

function notePlace() {
  const body = pane();
  firstBefore = run().first;
  following = body !== null && (leaping || isAtNewest(body));
  if (!body?.clientHeight || following) {
    held = undefined;
    return;
  }
  const bottom = held && document.getElementById(held.id)?.getBoundingClientRect().bottom;
  // It has been pushed out and is on its way back, or it has not moved. Measuring again would add up each scroll's rounding.
  const isStillHeld = held && (bottom === undefined ? moving : Math.abs(bottom - held.bottom) < 1);
  if (!isStillHeld) held = messageAt(body.getBoundingClientRect().top);
}

function restorePlace() {
  const body = pane();
  const message = held && document.getElementById(held.id);
  if (body && following) body.scrollTop += fromEnd(body);
  else if (body && held && message) body.scrollTop += message.getBoundingClientRect().bottom - held.bottom;
  else if (body && held && !moving) moveRun("around", held.seq);
  look(false);
  firstBefore = Infinity;
}

/** @param {() => void} change */
export function keepingPlace(change) {
  notePlace();
  change();
  restorePlace();
}

function begin() {
  held = undefined;
  moving = leaping = false;
  seenTotal = run().total;
}

/** A distance scrolled would not do for Back, since the conversation opens on another run of messages. */
function returnToMessage() {
  const body = pane();
  const place = placeAt(location.pathname + location.search);
  const read = place && leftAt.get(place);
  if (!body?.clientHeight || read?.pane !== body.id) return;
  held = read.message;
  following = false;
  // At its end, the pane would follow the newest message while the older ones load.
  body.scrollTop = -body.scrollHeight;
  restorePlace();
}

/** @param {Event} event */
const touchesPane = (event) => ["#history", "#pane-head", "#content"].includes(/** @type {CustomEvent<string>} */ (event).detail);

document.addEventListener("beforepatch", (event) => touchesPane(event) && notePlace());
document.addEventListener("afterpatch", (event) => touchesPane(event) && restorePlace());
document.addEventListener("caughtup", () => {
  const hadMoved = moving;
  moving = leaping = false;
  // The reader may have scrolled on meanwhile.
  setTimeout(look, 0, hadMoved);
});
document.addEventListener("click", (event) => {
  if (!(/** @type {Element} */ (event.target).closest("#to-newest"))) return;
  pane()?.focus({ preventScroll: true });
  goToNewest();
});
// A scroll does not bubble.
addEventListener(
  "scroll",
  (event) => {
    if (event.target !== pane() || timer) return;
    timer = setTimeout(() => {
      timer = 0;
      look(true);
    }, LOOK_AFTER_MS);
  },
  true,
);
document.addEventListener("leaving", () => {
  const body = pane();
  left = undefined;
  if (!body?.clientHeight || isAtNewest(body)) return;
  left = { pane: body.id, message: messageAt(body.getBoundingClientRect().top) };
});
document.addEventListener("arrived", (event) => {
  const { before, traversed } = /** @type {CustomEvent<import("./navigation.js").Arrival>} */ (event).detail;
  leftAt.set(before, left);
  begin();
  // Others scroll a pane that has just arrived, and this goes last.
  if (traversed) queueMicrotask(returnToMessage);
});
begin();
