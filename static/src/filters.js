// Applies filters as they are typed or chosen. The form stays as it is, and what is around it is replaced.
import { queryOf } from "./dialog.js";
import { actionOf } from "./drafts.js";
import { showProblem } from "./forms.js";
import { go, isLeaving } from "./navigation.js";
import { besideList } from "./swap.js";

/** Lets a burst of keys go as one request. */
const PAUSE_MS = 60;
const TYPED_INPUTS = ["search", "text", "date"];

let timer = 0;
/** Counts the changes, so that an answer can tell whether it is to the last. */
let changes = 0;

/** @param {string} selector */
const findInList = (selector) => [...document.querySelectorAll(`#content :is(${selector}):not(#pane *)`)];

/** @param {string} selector */
const textInList = (selector) => findInList(selector)[0]?.textContent?.trim() ?? "";

/** What the list now shows, in a few words for a screen reader. */
function summary() {
  const rows = findInList("tbody tr, .rows > li, .card").length;
  if (rows === 0) return textInList(".empty h2, .notice");
  const range = textInList(".pager > span");
  if (range) return `Results ${range}`;
  return rows === 1 ? "1 result" : `${rows} results`;
}

/** The path of what is open beside the list, if it stays open under a filter. */
function stayingPath() {
  const pane = document.getElementById("pane");
  return pane?.checkVisibility() ? pane.dataset.stays : undefined;
}

/**
 * Where a form's filters lead. The empty ones are left out.
 * @param {HTMLFormElement} form
 */
function addressOf(form) {
  const filled = [...queryOf(form)].filter(([, value]) => value !== "");
  const query = String(new URLSearchParams(filled));
  const open = stayingPath();
  if (open) return besideList(open + location.search, query);
  return query ? `${actionOf(form)}?${query}` : actionOf(form);
}

/** @param {HTMLFormElement} form */
async function apply(form) {
  clearTimeout(timer);
  // A click that came later goes first. If it leaves the form here, this runs again.
  if (!form.isConnected || isLeaving()) return;
  const change = changes;
  const address = addressOf(form);
  const problem = await go(address, { filters: form, keepsPane: Boolean(stayingPath()) });
  const isOvertaken = change !== changes || isLeaving() || !form.isConnected;
  if (isOvertaken) return;

  form.classList.remove("pending");
  if (problem) return showProblem(form, `The filter was not applied. ${problem}`);
  if (location.pathname + location.search === address) form.querySelector("[role=status]")?.replaceChildren(summary());
}

/**
 * @param {HTMLFormElement} form
 * @param {number} delay
 */
function applyIn(form, delay) {
  changes++;
  form.classList.add("pending");
  clearTimeout(timer);
  timer = setTimeout(apply, delay, form);
}

document.addEventListener("input", (event) => {
  const { form, type } = /** @type {HTMLInputElement} */ (event.target);
  if (!form?.matches("[data-filters]")) return;
  applyIn(form, TYPED_INPUTS.includes(type) ? PAUSE_MS : 0);
});

// Enter in filters that unfold is left to navigation.js, which folds them and gives the keys back to the page.
document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (!form.matches("[data-filters]:not(details *)")) return;
  event.preventDefault();
  applyIn(form, 0);
});

// A click has gone first, and has left a filter that is still to be applied.
document.addEventListener("arrived", (event) => {
  const { filters } = /** @type {CustomEvent} */ (event).detail;
  const form = /** @type {HTMLFormElement | null} */ (document.querySelector("[data-filters].pending"));
  if (form && !filters) applyIn(form, 0);
});

/** On a slow network, typing can begin before this script has arrived. */
function applyEarlyText() {
  const input = /** @type {HTMLInputElement} */ (document.activeElement);
  const isTypedIn = input.matches("[data-filters] input") && input.value !== input.defaultValue;
  if (isTypedIn && input.form) applyIn(input.form, PAUSE_MS);
}

applyEarlyText();
