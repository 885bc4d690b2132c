// Remembers how far each page was scrolled, for Back, and for a list that is drawn again. It holds no words.

/** @typedef {{list: string, pageTop: number, listTop: number, boardLeft: number, paneTop: number}} Place */

/** @type {Map<string, Place>} */
const places = new Map();
/** A phone hides the list while a row is open, and a hidden list has no scroll to ask for. */
let listTop = 0;

const list = () => document.querySelector(".split-list");
const board = () => document.querySelector(".board");
const paneBody = () => document.querySelector("#pane :is(.pane-body, .inbox-scroll, .peek-body)");

/** The address of the list that a pane can open beside, or "" on a page with none. */
export const shownList = () => document.getElementById("pane")?.dataset.list ?? "";

/** @param {string} address */
export const placeAt = (address) => places.get(address);

/** @param {string} address Of the page that is shown. */
export function notePlace(address) {
  if (list()?.checkVisibility()) listTop = list()?.scrollTop ?? 0;
  const place = {
    list: shownList(),
    pageTop: scrollY,
    listTop,
    boardLeft: board()?.scrollLeft ?? 0,
    paneTop: paneBody()?.scrollTop ?? 0,
  };
  places.set(address, place);
  return place;
}

/** @param {Place} [place] With none, everything starts at its top. */
export function restoreList(place) {
  listTop = place?.listTop ?? 0;
  scrollTo(0, place?.pageTop ?? 0);
  list()?.scrollTo(0, listTop);
  board()?.scrollTo(place?.boardLeft ?? 0, 0);
}

/** @param {Place} place A pane that was not scrolled opens where it likes, such as at its first unread message. */
export function restorePane(place) {
  if (place.paneTop) paneBody()?.scrollTo(0, place.paneTop);
}

/** @param {Element | null} [row] It is left where it is if the pointer could have reached it. */
export function revealRow(row = document.querySelector(".split:has(.pane-head) .row[aria-current]")) {
  const scroller = row?.closest(".split-list");
  if (!row || !scroller || row.matches(":hover")) return;
  if (!document.getElementById("pane")?.checkVisibility()) return;
  const box = row.getBoundingClientRect();
  const frame = scroller.getBoundingClientRect();
  if (box.top < frame.top || box.bottom > frame.bottom) row.scrollIntoView({ block: "nearest" });
}

revealRow();
