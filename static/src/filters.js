// Applies filters as they are typed or chosen. The form stays as it is, and what is around it is replaced.
import { queryOf } from "./dialog.js";
import { showProblem } from "./forms.js";
import { go, isLeaving } from "./navigation.js";
import { besideList } from "./swap.js";

/** Lets a burst of keys go as one request. */
const PAUSE_MS = 60;

let timer = 0;
let changes = 0;

/** What the list now shows, in a few words. */
function summary() {
  const outsidePane = (/** @type {string} */ selector) => document.querySelectorAll(`#content :is(${selector}):not(#pane *)`);
  const rows = outsidePane("tbody tr, .rows > li, .card").length;
  const [range, empty] = [outsidePane(".pager > span"), outsidePane(".empty h2, .notice")].map(([first]) => first?.textContent?.trim());
  if (rows === 0) return empty ?? "";
  return range ? `Results ${range}` : `${rows} ${rows === 1 ? "result" : "results"}`;
}

/** @param {HTMLFormElement} form */
async function apply(form) {
  clearTimeout(timer);
  // A click that came later goes first. If it leaves the form here, this runs again.
  if (!form.isConnected || isLeaving()) return;
  const applied = changes;
  const pane = document.getElementById("pane");
  const open = pane?.checkVisibility() && pane.dataset.stays;
  const query = String(new URLSearchParams([...queryOf(form)].filter(([, value]) => value)));
  const address = open ? besideList(open + location.search, query) : `${form.getAttribute("action")}${query && "?"}${query}`;
  const problem = await go(address, { filters: form, keepsPane: Boolean(open) });
  if (applied !== changes || isLeaving() || !form.isConnected) return;
  if (problem) showProblem(form, `The filter was not applied. ${problem}`);
  else if (location.pathname + location.search === address) form.querySelector("[role=status]")?.replaceChildren(summary());
  form.classList.remove("pending");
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
  if (form?.matches("[data-filters]")) applyIn(form, ["search", "text", "date"].includes(type) ? PAUSE_MS : 0);
});

// Enter in filters that unfold is left to navigation.js, which folds them and gives the keys back to the page.
document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (!form.matches("[data-filters]:not(details *)")) return;
  event.preventDefault();
  applyIn(form, 0);
});

document.addEventListener("arrived", (event) => {
  const form = /** @type {HTMLFormElement | null} */ (document.querySelector("[data-filters].pending"));
  if (form && !(/** @type {CustomEvent} */ (event).detail.filters)) applyIn(form, 0);
});

// On a slow network, typing can begin before this script has arrived.
const early = /** @type {HTMLInputElement} */ (document.activeElement);
if (early.matches("[data-filters] input") && early.value !== early.defaultValue) early.dispatchEvent(new Event("input", { bubbles: true }));
