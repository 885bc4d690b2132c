// Goes to another page without unloading this one: in one round trip, and with no key lost or taken for another.
// The tab names the list that it shows, and a page with that same list answers with its pane alone. No page is kept for Back.
import { emit } from "./datastar.js";
import { dialog, explain, queryOf } from "./dialog.js";
import { focusOn, returnTo } from "./focus.js";
import { closeStream, connect } from "./live.js";
import { notePlace, placeAt, restoreList, restorePane, revealRow, shownList } from "./place.js";
import { fitsHere, swap, swapList } from "./swap.js";
import { holdKeys } from "./typeahead.js";
import { showWaiting, stopWaiting } from "./waiting.js";

const DASHBOARD = /^\/(me|projects|admin)(\/|$)/;
const PATIENCE_MS = 20_000;
/** A request that was overtaken gets this long to finish, since aborting one costs HTTP/1.1 its connection. */
const OVERTAKEN_MS = 1000;

/**
 * @typedef {object} Visit
 * @property {Element | null} [link] What was pressed.
 * @property {string} [html] The page, if a form's answer brought it along.
 * @property {boolean} [saved] A form leads there.
 * @property {boolean} [traversed] Back or Forward leads there, so the address has changed already.
 * @property {HTMLFormElement} [filters] The form that is being typed in. It stays, and no history entry is added.
 * @property {boolean} [keepsPane] What is open beside the filtered list stays too, and so nothing has "arrived".
 *
 * @typedef {Visit & {before: import("./place.js").Place}} Arrival The detail of "arrived".
 */

const address = () => location.pathname + location.search;
let shown = address();
/** @type {{request: AbortController, release?: (failed?: boolean) => void} | undefined} */
let pending;

/** Whether a page that a click or a key asked for is on its way. */
export const isLeaving = () => Boolean(pending?.release);

/** @returns {Record<string, string>} */
export const listHeader = () => ({ "Meshdeck-List": shownList() });

/**
 * @param {URL} url
 * @param {Record<string, string>} headers
 * @param {AbortController} request
 * @returns {Promise<string | undefined>} Empty for what is no page, and undefined if the server did not answer.
 */
async function load(url, headers, request) {
  const timer = setTimeout(() => request.abort(), PATIENCE_MS);
  try {
    const response = await fetch(url, { headers, redirect: "manual", signal: request.signal });
    const html = response.headers.get("Content-Type")?.startsWith("text/html") ? await response.text() : "";
    if (!html) request.abort();
    return response.status >= 500 && !html.includes("data-account") ? undefined : html;
  } catch {
    return undefined;
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Makes a visit the one that counts. One that was on its way is overtaken, and its answer is ignored.
 * @param {Visit} visit
 */
function begin({ filters, traversed }) {
  const overtaken = pending;
  pending = { request: new AbortController(), release: filters ? undefined : holdKeys() };
  overtaken?.release?.();
  setTimeout(() => overtaken?.request.abort(), OVERTAKEN_MS);
  closeStream();
  stopWaiting();
  if (!traversed && !overtaken) shown = address();
  return pending;
}

/** @param {Visit} visit */
function needsWholePage({ link, filters, traversed }) {
  const returnsToAnotherList = traversed && placeAt(address())?.list !== shownList();
  return filters || link?.hasAttribute("data-whole") || returnsToAnotherList;
}

/**
 * Listeners of "arrived" do for the new page, or pane, what they do when one loads.
 * @param {string} href
 * @param {Visit} [visit]
 * @returns {Promise<string | void>} Why a filter was not applied.
 */
export async function go(href, visit = {}) {
  const url = new URL(href, location.href);
  const mine = begin(visit);
  if (!visit.filters) showWaiting(url, visit.link);

  const list = shownList();
  let html = visit.html ?? (await load(url, needsWholePage(visit) ? {} : listHeader(), mine.request));
  // A refused form has drawn the page again meanwhile, so a pane alone would not fit.
  if (pending === mine && list !== shownList()) html = await load(url, {}, mine.request);
  if (pending !== mine) return;
  pending = undefined;
  stopWaiting();

  const page = new DOMParser().parseFromString(html ?? "", "text/html");
  const isUsable = fitsHere(page) && (!visit.filters || page.querySelector("[data-filters]"));
  mine.release?.(!isUsable);
  if (isUsable) return arrive(url, page, visit);

  connect();
  const isForBrowser = html !== undefined && !fitsHere(page);
  if (isForBrowser) return visit.traversed ? location.reload() : location.assign(url);
  const problem = page.querySelector(".empty p")?.textContent ?? "Meshdeck did not answer, so this page may be out of date.";
  if (visit.filters) return problem;
  // The address must name what is shown, since forms and drafts go by it.
  if (shown !== address()) history.pushState(null, "", shown);
  explain("The next page did not load", problem);
}

/**
 * @param {URL} url
 * @param {boolean} isNewEntry
 */
function setAddress(url, isNewEntry) {
  // The browser would scroll before the page that Back leads to has come.
  history.scrollRestoration = "manual";
  if (isNewEntry) history.pushState(null, "", url);
  else history.replaceState(null, "", url);
  shown = address();
}

/**
 * @param {URL} url
 * @param {Document} page
 * @param {Visit} visit
 */
function arrive(url, page, visit) {
  const { filters, traversed, saved } = visit;
  const isSamePage = url.pathname + url.search === shown;
  const [oldPath] = shown.split("?");
  const before = notePlace(shown);
  const field = /** @type {HTMLTextAreaElement} */ (document.activeElement);
  // It has opened again if the tab was shown meanwhile.
  closeStream();
  setAddress(url, !filters && !traversed && !isSamePage);
  if (filters?.isConnected && visit.keepsPane) {
    swapList(page, filters);
    connect();
    return;
  }
  if (!filters) dialog().close();
  emit("leaving", null);
  const part = swap(page, filters);

  const isSameList = before.list === shownList();
  const returnedTo = traversed ? placeAt(shown) : undefined;
  if (returnedTo) {
    restoreList(returnedTo);
  } else {
    const staysPut = filters || (saved && isSamePage) || (before.list && isSameList);
    restoreList(staysPut ? before : undefined);
    if (!filters) revealRow();
    document.getElementById(location.hash.slice(1))?.scrollIntoView();
  }
  if (!filters) focusOn(part, isSameList ? oldPath : "");
  emit("arrived", { ...visit, before });

  if (returnedTo) restorePane(returnedTo);
  else if (saved && url.pathname === oldPath) restorePane(before);
  if (saved && isSamePage) returnTo(field);
}

// These listen on the window, so that whatever else wants a link or a form has had its turn.
addEventListener("click", (event) => {
  const link = /** @type {Element} */ (event.target).closest("a[href]:not([download], [target])");
  // A link in a picture, such as the map, has its address only as an attribute.
  const url = link && new URL(link.getAttribute("href") ?? "", location.href);
  if (url?.origin !== location.origin || !DASHBOARD.test(url.pathname)) return;
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  if (url.hash && url.pathname + url.search === address()) return;
  event.preventDefault();
  go(url.href, { link });
});

addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (event.defaultPrevented || form.getAttribute("method") === "post") return;
  event.preventDefault();
  const url = new URL(event.submitter?.getAttribute("formaction") ?? form.getAttribute("action") ?? "", location.href);
  url.search = String(queryOf(form));
  go(url.href);
});

addEventListener("popstate", () => {
  if (shown !== address() || pending) go(location.href, { traversed: true });
});
document.addEventListener("followed", () => (shown = address()));
addEventListener("pagehide", () => (history.scrollRestoration = "auto"));
