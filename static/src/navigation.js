// Goes to another page without unloading this one, so that no key pressed on the way is lost or taken for another.
import { emit } from "./datastar.js";
import { closeStream } from "./live.js";
import { holdKeys } from "./typeahead.js";

const shownAddress = () => location.pathname + location.search;
let shown = shownAddress();
let journey = new AbortController();

/**
 * Listeners of "arrived" do for the new page what they do when one loads.
 * @param {string} url
 */
export async function go(url) {
  journey.abort();
  const { signal } = (journey = new AbortController());
  const release = holdKeys();
  closeStream();
  const html = await fetch(url, { redirect: "manual", signal })
    .then((response) => response.text())
    .catch(() => "");
  const page = new DOMParser().parseFromString(html, "text/html");
  if (signal.aborted) return release();
  // Anything but another page of this account's dashboard, such as a sign-in, is the browser's to load.
  if (page.body.dataset.account !== document.body.dataset.account) {
    // Back must not bring this page out of the browser's cache, still waiting.
    addEventListener("pageshow", () => location.reload());
    return location.assign(url);
  }

  history[new URL(url, location.href).href === location.href ? "replaceState" : "pushState"](null, "", url);
  shown = shownAddress();
  document.title = page.title;
  document.body.replaceChildren(...page.body.children);
  scrollTo(0, 0);
  document.getElementById(decodeURIComponent(location.hash.slice(1)))?.scrollIntoView();
  /** @type {HTMLElement} */ (document.querySelector("[autofocus]") ?? document.getElementById("main")).focus({ preventScroll: true });
  emit("arrived", null);
  release();
}

// These are the links that keys lead to, and that more keys follow.
document.addEventListener("click", (event) => {
  const link = /** @type {Element} */ (event.target).closest(":is(#desk, #palette-hits) a[href]:not([aria-haspopup], [download])");
  if (!(link instanceof HTMLAnchorElement) || link.origin !== location.origin || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.href);
});

addEventListener("popstate", () => shown === shownAddress() || location.reload());
