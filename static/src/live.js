// Keeps one stream open while the page is in view, and says so when it is not.
import { draw, emit, request } from "./datastar.js";

const SILENCE_MS = 40_000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;
const LEAVING_MS = 1000;

let stream = new AbortController();
let address = "";
let retry = FIRST_RETRY_MS;
let timer = 0;
let shownState = "";

/** @param {"connecting" | "live" | "stale" | "signed-out"} state */
export function showState(state) {
  if (state === "signed-out") emit("signedout", null);
  document.documentElement.dataset.live = state;
  // The word "Live" does not blink between one page and the next.
  if (state !== "connecting" || shownState !== "live") shownState = state;
  for (const element of document.querySelectorAll("[data-when]")) {
    element.toggleAttribute("hidden", element.getAttribute("data-when") !== shownState);
  }
}

const currentAddress = () => document.querySelector("#stream a")?.getAttribute("href") ?? "";

/** @param {number} delay */
function reconnectIn(delay) {
  clearTimeout(timer);
  timer = setTimeout(connect, delay);
}

/** Ends the stream, so that nothing more of this page is drawn into the next. */
export function closeStream() {
  stream.abort();
  clearTimeout(timer);
  draw();
}

/**
 * Shows another part of the same page, such as a conversation's newest messages, without touching what is being typed.
 * @param {string} href
 */
export function follow(href) {
  history.replaceState(null, "", href);
  emit("followed", null);
  document.querySelector("#stream a")?.setAttribute("href", `/live${href}`);
  connect();
}

/**
 * Under HTTP/1.1 each stream uses up a connection, so the next click would wait for a handshake.
 * This leaves two open: one for that click, and one for whatever is reported in the background at the same moment.
 */
function openSpareConnections() {
  const [load] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  if (load?.nextHopProtocol !== "http/1.1") return;
  for (let i = 0; i < 2; i++) fetch(import.meta.url, { method: "HEAD", cache: "no-store" }).catch(() => {});
}

export async function connect() {
  closeStream();
  // A browser gives a site six connections, so a tab that is out of sight holds none.
  if (document.hidden) return;
  const mine = new AbortController();
  stream = mine;
  address = currentAddress();
  let signedOut = false;
  const watchForSilence = () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      showState("stale");
      connect();
    }, SILENCE_MS);
  };
  watchForSilence();
  if (retry === FIRST_RETRY_MS) openSpareConnections();
  const headers = { "Meshdeck-Loaded": document.body.dataset.now ?? "" };
  await request(address, { abort: mine.signal, headers, resume: true }, ({ state, navigate }) => {
    watchForSilence();
    if (navigate) location.reload();
    if (state) showState(state);
    if (state === "live") retry = FIRST_RETRY_MS;
    signedOut = state === "signed-out";
  });
  if (mine.signal.aborted) return;
  // Signing in again in another tab brings this one back.
  if (!signedOut) showState("stale");
  reconnectIn(retry * (0.5 + Math.random()));
  retry = Math.min(retry * 2, LONGEST_RETRY_MS);
}

// Times are rendered on the server, which learns the reader's zone here, before the first update.
async function shareZone() {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (zone !== document.body.dataset.zone) {
    await fetch("/zone", { method: "POST", body: new URLSearchParams({ zone }) }).catch(() => {});
  }
}

showState("connecting");
// The page is painted first. A hidden tab has no frames, and starts when it is shown.
requestAnimationFrame(() => setTimeout(() => shareZone().then(connect)));
document.addEventListener("visibilitychange", connect);
addEventListener("online", connect);
addEventListener("offline", connect);
// Firefox cuts the stream as soon as another page is asked for, which would look like an outage. This page may yet stay.
addEventListener("beforeunload", () => {
  closeStream();
  reconnectIn(LEAVING_MS);
});
addEventListener("pagehide", () => stream.abort());
addEventListener("pageshow", (event) => {
  if (event.persisted) connect();
});
document.addEventListener("arrived", () => {
  showState("connecting");
  connect();
});

function followMovedStream() {
  if (address !== currentAddress() && !stream.signal.aborted) connect();
}

document.addEventListener("afterpatch", () => {
  // The rest of the update that moved the stream arrives first.
  if (address && address !== currentAddress()) setTimeout(followMovedStream);
});
