// Puts a page, or the part of one that has come, in the place of what is shown.
import { shownList } from "./place.js";

/** @param {Document} page Anything else, such as a sign-in, a file or a newer version's page, is the browser's to load. */
export function fitsHere(page) {
  const isLoaded = (/** @type {Element} */ asset) => [...document.head.children].some((each) => each.isEqualNode(asset));
  const assets = [...page.head.querySelectorAll("script, [rel=stylesheet]")];
  return page.body.dataset.account === document.body.dataset.account && assets.every(isLoaded);
}

/**
 * Replaces all around an element and leaves that where it is, since moving it would end its focus and its composition.
 * @param {Element} kept
 * @param {Element} twin The same element in the new page.
 * @param {Element} [outermost] The last element whose children are replaced.
 */
function replaceAround(kept, twin, outermost = document.body) {
  const [parent, newParent] = /** @type {Element[]} */ ([kept.parentElement, twin.parentElement]);
  const siblings = [...newParent.childNodes];
  for (const old of [...parent.childNodes]) if (old !== kept) old.remove();
  kept.before(...siblings.slice(0, siblings.indexOf(twin)));
  kept.after(...siblings.slice(siblings.indexOf(twin) + 1));
  // A dialog that was opened meanwhile stays.
  if (parent.id === "main" && document.querySelector("dialog[open]")) return;
  if (parent !== outermost) replaceAround(parent, newParent, outermost);
}

/**
 * @param {string} address Of what is open beside the list that is shown, or of its stream.
 * @param {string} query Another list's.
 */
export function besideList(address, query) {
  const url = new URL(address, location.href);
  for (const name of new URL(shownList(), url).searchParams.keys()) url.searchParams.delete(name);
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
  const [pane, newPane] = /** @type {HTMLElement[]} */ ([document, page].map((each) => each.getElementById("pane")));
  const stream = /** @type {HTMLAnchorElement} */ (document.querySelector("#stream a"));
  stream.setAttribute("href", besideList(stream.href, newPane.dataset.list?.split("?")[1] ?? ""));
  pane.dataset.list = newPane.dataset.list;
  pane.className = newPane.className;
  replaceAround(filters, /** @type {Element} */ (page.querySelector("[data-filters]")), filters.closest(".split-list") ?? undefined);
}

/** @param {Document} page It has a pane, and the few elements that go with one. */
function swapPane(page) {
  for (const part of [...page.body.children]) document.getElementById(part.id)?.replaceWith(part);
  for (const row of /** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll(".split-list a.row, .card-title"))) {
    row.ariaCurrent = row.pathname === location.pathname ? "true" : null;
  }
}

/**
 * @param {Document} page
 * @param {HTMLFormElement} [filters] A form that stays.
 * @returns {HTMLElement} What is new.
 */
export function swap(page, filters) {
  const isPane = !page.getElementById("main");
  if (isPane) {
    swapPane(page);
  } else {
    document.title = page.title;
    document.documentElement.className = page.documentElement.className;
    if (filters?.isConnected) replaceAround(filters, /** @type {Element} */ (page.querySelector("[data-filters]")));
    else document.body.replaceChildren(...page.body.children);
  }
  return /** @type {HTMLElement} */ (document.getElementById(isPane ? "pane" : "main"));
}
