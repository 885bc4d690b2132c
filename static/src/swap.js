// Puts a page, or the part of one that has come, in the place of what is shown.
import { shownList } from "./place.js";

/** @param {Document} page */
const paneOf = (page) => /** @type {HTMLElement} */ (page.getElementById("pane"));

/** @param {Document} page */
const filtersOf = (page) => /** @type {Element} */ (page.querySelector("[data-filters]"));

/** @param {Element} asset */
const isLoaded = (asset) => [...document.head.children].some((loaded) => loaded.isEqualNode(asset));

/**
 * Whether a page is the same account's, with the same script and styles.
 * Anything else, such as a sign-in, a file or a newer version's page, is the browser's to load.
 * @param {Document} page
 */
export function fitsHere(page) {
  if (page.body.dataset.account !== document.body.dataset.account) return false;
  return [...page.head.querySelectorAll("script, [rel=stylesheet]")].every(isLoaded);
}

/**
 * Gives an element its twin's siblings in place of its own.
 * @param {Element} kept
 * @param {Element} twin
 */
function replaceSiblings(kept, twin) {
  while (kept.previousSibling) kept.previousSibling.remove();
  while (kept.nextSibling) kept.nextSibling.remove();
  const siblings = [...(twin.parentNode?.childNodes ?? [])];
  const place = siblings.indexOf(twin);
  kept.before(...siblings.slice(0, place));
  kept.after(...siblings.slice(place + 1));
}

/**
 * Replaces all around an element and leaves that where it is, since moving it would end its focus and its composition.
 * @param {Element} kept
 * @param {Element} twin The same element in the new page.
 * @param {Element} outermost The last element whose children are replaced.
 */
function replaceAround(kept, twin, outermost) {
  replaceSiblings(kept, twin);
  const parent = /** @type {Element} */ (kept.parentElement);
  // A dialog that was opened meanwhile stands beside #main, and stays.
  const holdsDialog = parent.id === "main" && document.querySelector("dialog[open]");
  if (parent === outermost || holdsDialog) return;
  replaceAround(parent, /** @type {Element} */ (twin.parentElement), outermost);
}

/**
 * The same address beside another list.
 * @param {string} address Of what is open beside the list that is shown, or of its stream.
 * @param {string} query The other list's.
 */
export function besideList(address, query) {
  const url = new URL(address, location.href);
  const shownQuery = new URL(shownList(), url).searchParams;
  for (const name of shownQuery.keys()) url.searchParams.delete(name);
  for (const [name, value] of new URLSearchParams(query)) url.searchParams.append(name, value);
  url.searchParams.sort();
  return url.pathname + url.search;
}

/**
 * Replaces only the list, so that whoever is reading beside it keeps their place.
 * @param {Document} page
 * @param {HTMLFormElement} filters
 */
export function swapList(page, filters) {
  const pane = paneOf(document);
  const newList = paneOf(page).dataset.list ?? "";
  const [, newQuery = ""] = newList.split("?");
  const stream = /** @type {HTMLAnchorElement} */ (document.querySelector("#stream a"));
  stream.setAttribute("href", besideList(stream.href, newQuery));
  pane.dataset.list = newList;
  pane.className = paneOf(page).className;
  replaceAround(filters, filtersOf(page), filters.closest(".split-list") ?? document.body);
}

function markOpenRow() {
  const rows = /** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll(".split-list a.row, .card-title"));
  for (const row of rows) row.ariaCurrent = row.pathname === location.pathname ? "true" : null;
}

/**
 * @param {Document} page A whole one, or a pane with the few elements that go with it.
 * @param {HTMLFormElement} [filters] A form that stays.
 * @returns {HTMLElement} What is new.
 */
export function swap(page, filters) {
  if (!page.getElementById("main")) {
    for (const part of [...page.body.children]) document.getElementById(part.id)?.replaceWith(part);
    markOpenRow();
    return paneOf(document);
  }
  document.title = page.title;
  document.documentElement.className = page.documentElement.className;
  if (filters?.isConnected) replaceAround(filters, filtersOf(page), document.body);
  else document.body.replaceChildren(...page.body.children);
  return /** @type {HTMLElement} */ (document.getElementById("main"));
}
