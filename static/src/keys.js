// The keyboard: the command palette, and sending a message with Enter.
import { request } from "./datastar.js";
import { holdKeys } from "./typeahead.js";

const hits = () => /** @type {HTMLElement[]} */ ([...document.querySelectorAll("#palette-hits a")]);
let search = new AbortController();
/** Settles once the hits are those of what was last typed. */
let searched = Promise.resolve();

/**
 * Enter may only be confirming an input method's candidate. Safari says so by the key code alone.
 * @param {KeyboardEvent} event
 */
const isEnter = (event) => event.key === "Enter" && !event.isComposing && event.keyCode !== 229;

/**
 * Acts on the hits of what was last typed. Keys pressed meanwhile wait for that.
 * @param {() => void} act
 */
async function onceSearched(act) {
  const release = holdKeys();
  /** @type {HTMLElement} */ (document.activeElement).blur();
  await searched;
  act();
  release();
}

document.addEventListener("keydown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  const query = document.getElementById("palette-query");
  if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "k") {
    event.preventDefault();
    if (!document.querySelector("dialog[open]")) document.getElementById("palette")?.click();
  } else if (target.matches(":is(.composer, .inbox-reply) > form textarea") && isEnter(event) && !event.shiftKey) {
    event.preventDefault();
    target.closest("form")?.requestSubmit();
  } else if (query && !event.isComposing && (event.key === "ArrowDown" || event.key === "ArrowUp")) {
    event.preventDefault();
    onceSearched(() => {
      const stops = [query, ...hits()];
      stops.at((stops.indexOf(target) + (event.key === "ArrowDown" ? 1 : -1)) % stops.length)?.focus();
    });
  }
});

document.addEventListener("submit", (event) => {
  if (!(/** @type {Element} */ (event.target).querySelector("#palette-query"))) return;
  event.preventDefault();
  onceSearched(() => hits()[0]?.click());
});

document.addEventListener("input", (event) => {
  const input = /** @type {HTMLInputElement} */ (event.target);
  if (input.id !== "palette-query") return;
  search.abort();
  search = new AbortController();
  const url = `${input.form?.getAttribute("action")}?${new URLSearchParams({ q: input.value })}`;
  searched = request(url, { abort: search.signal, headers: { "Meshdeck-Regions": "true" } }, () => {});
});
