// Goes to another page without unloading this one, so that no key pressed on the way is lost or taken for another.
import { emit } from "./datastar.js";
import { explain, queryOf } from "./dialog.js";
import { closeStream, connect } from "./live.js";
import { holdKeys } from "./typeahead.js";

const shownAddress = () => location.pathname + location.search;
let shown = shownAddress();
let navigation = new AbortController();

/**
 * Listeners of "arrived" do for the new page what they do when one loads.
 * @param {string} url
 */
export async function go(url) {
  navigation.abort();
  const { signal } = (navigation = new AbortController());
  const release = holdKeys();
  closeStream();
  const html = await fetch(url, { redirect: "manual", signal })
    .then((response) => response.text())
    .catch(() => undefined);
  if (signal.aborted) return release();
  if (html === undefined) {
    explain("The next page did not load", "Meshdeck did not answer, so this page may be out of date.");
    connect();
    return release(true);
  }
  const page = new DOMParser().parseFromString(html, "text/html");
  // Anything but another page of this account's dashboard, such as a sign-in, is the browser's to load.
  if (page.body.dataset.account !== document.body.dataset.account) {
    // Back must not bring this page out of the browser's cache, still waiting.
    addEventListener("pageshow", () => location.reload());
    return location.assign(url);
  }

  const isSamePage = new URL(url, location.href).href === location.href;
  history[isSamePage ? "replaceState" : "pushState"](null, "", url);
  shown = shownAddress();
  const restorePosition = isSamePage ? notePosition() : undefined;
  document.title = page.title;
  document.body.replaceChildren(...page.body.children);
  scrollTo(0, 0);
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
  /** @type {HTMLElement} */ (document.querySelector("[autofocus]") ?? document.getElementById("main")).focus({ preventScroll: true });
  emit("arrived", null);
  restorePosition?.();
  release();
}

/** After a save that leads to the same page, its person may already be typing in one of its fields again. */
function notePosition() {
  const { id, selectionStart, selectionEnd } = /** @type {HTMLTextAreaElement} */ (document.activeElement);
  const top = scrollY;
  return () => {
    scrollTo(0, top);
    const field = document.getElementById(id);
    if (!(field instanceof HTMLTextAreaElement || field instanceof HTMLInputElement)) return;
    field.focus({ preventScroll: true });
    if (field.selectionStart !== null) field.setSelectionRange(selectionStart, selectionEnd);
  };
}

// These are the links that keys lead to, and that more keys follow.
const KEYED_LINKS = ":is(#inbox, #moderation, #palette-hits) a[href]:not([aria-haspopup], [download])";

document.addEventListener("click", (event) => {
  const link = /** @type {Element} */ (event.target).closest(KEYED_LINKS);
  if (!(link instanceof HTMLAnchorElement) || link.origin !== location.origin || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.href);
});

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (!form.matches("#moderation #filters form")) return;
  event.preventDefault();
  go(`${form.action}?${queryOf(form)}`);
});

addEventListener("popstate", () => shown === shownAddress() || location.reload());
