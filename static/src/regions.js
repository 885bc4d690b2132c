// Keeps each live region's HTML as the server wrote it, cut at every opening tag, so that a stream need send only what differs.
// The server's half is web/delta.

// Older browsers leave brackets in an attribute's value unescaped.
const PIECE = /<(?:"[^"]*"|[^">])*>[^<]*(?:<\/[^<]*)*/g;
const REGION_HASH = /(?: data-hash="([\w-]+)")?>/;
const ITEM_HASH = / data-item="([\w-]+)">/;
const ITEM_END = '<!--"end"-->';
/** Proxies allow a header 8 kB. What goes unnamed is sent again. */
const MAX_CLAIMS = 6000;

/** The pieces of each region in the page, by its id.
 * @type {Map<string, string[]>} */
let sources = new Map();

/** @param {string} html */
const cut = (html) => html.match(PIECE) ?? [];

/** @param {string[]} [pieces] */
const hashOf = (pieces) => pieces?.[0].match(REGION_HASH)?.[1];

/** Takes note of the regions that came whole, and forgets those that have gone. To have one sent again, remove its `data-hash`. */
export function remember() {
  const before = sources;
  sources = new Map();
  for (const region of document.querySelectorAll("[data-hash]")) {
    const known = before.get(region.id);
    sources.set(region.id, known && hashOf(known) === region.getAttribute("data-hash") ? known : cut(region.outerHTML));
  }
  return sources;
}

/**
 * @param {string[]} pieces
 * @returns {[hash: string, from: number, count: number][]}
 */
function itemsOf(pieces) {
  /** @type {[string, number, number][]} */
  const items = [];
  for (let at = 0; at < pieces.length; at++) {
    const hash = pieces[at].match(ITEM_HASH)?.[1];
    if (!hash) continue;
    const from = at;
    while (at < pieces.length && !pieces[at].startsWith(ITEM_END)) at++;
    items.push([hash, from, at - from]);
  }
  return items;
}

/** @param {Map<string, string[]>} regions */
export function claims(regions) {
  const all = [...regions].map(([id, pieces]) => [id, hashOf(pieces), pieces.length, ...itemsOf(pieces).flat()].join(" "));
  return `${all.join().slice(0, MAX_CLAIMS)},`;
}

/**
 * @param {Map<string, string[]>} regions
 * @param {string} id
 * @param {any[]} change The new hash, and then steps: HTML, or the place and number of pieces to copy.
 * @returns {string[]} The region's new pieces.
 */
export function applyChange(regions, id, [hash, ...steps]) {
  const old = regions.get(id) ?? [];
  const parts = [];
  for (let i = 0; i < steps.length; i++) {
    const step = steps[i];
    parts.push(typeof step === "string" ? cut(step) : old.slice(step, step + steps[++i]));
  }
  const pieces = parts.flat();
  pieces[0] = pieces[0].replace(REGION_HASH, ` data-hash="${hash}">`);
  regions.set(id, pieces);
  return pieces;
}

/**
 * The HTML to morph a region into. An item that the page has already is left empty, so that it is not even parsed.
 * @param {Element} region
 * @param {string[]} pieces
 */
export function toDraw(region, pieces) {
  sources.set(region.id, pieces);
  const shown = new Map([...region.querySelectorAll("[data-item]")].map((item) => [item.getAttribute("data-item"), item]));
  let html = "";
  let next = 0;
  for (const [hash, from, count] of itemsOf(pieces)) {
    const item = shown.get(hash);
    if (!item) continue;
    html += pieces.slice(next, from).join("") + /** @type {Element} */ (item.cloneNode()).outerHTML;
    next = from + count;
  }
  return html + pieces.slice(next).join("");
}

/**
 * Puts in what now comes before a list's items. Morphing would take each of them out and put it back, which ends a selection.
 * @param {Element} region
 * @param {Element} fresh
 */
export function addOlderItems(region, fresh) {
  const shown = new Map([...region.querySelectorAll("li[data-item]")].map((item) => [item.id, item]));
  const items = [...fresh.querySelectorAll("li[data-item]")];
  const kept = items.find((item) => shown.has(item.id));
  const first = kept && kept !== items[0] && shown.get(kept.id);
  if (!first) return;
  while (first.previousSibling) first.previousSibling.remove();
  for (let node = kept.previousSibling; node; node = node.previousSibling) first.parentNode?.prepend(node.cloneNode(true));
}

/**
 * @param {Node} shown
 * @param {Node} next
 */
export function isSameItem(shown, next) {
  const hash = /** @type {HTMLElement} */ (shown).dataset?.item;
  return hash !== undefined && hash === /** @type {HTMLElement} */ (next).dataset.item;
}

// It captures, so that it comes before any script that adds to the new page.
document.addEventListener("arrived", remember, true);
remember();
