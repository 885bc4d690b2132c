// Keeps the tab's title true: the page's name, after the number of things in the inbox.
import { request } from "./datastar.js";
import { showState } from "./live.js";

const MAX_COUNTED = 100;
const HIDDEN_POLL_MS = 20_000;

function showTitle() {
  const name = document.querySelector("#stream a")?.textContent?.trim();
  const count = Number(document.querySelector("[data-inbox-count]")?.getAttribute("data-inbox-count"));
  const prefix = count > 0 ? `(${count < MAX_COUNTED ? count : `${MAX_COUNTED - 1}+`}) ` : "";
  // A dialog's own page has a stream that does not know its name.
  document.title = prefix + (name ? `${name} · Meshdeck` : document.title.replace(/^\(\d+\+?\) /, ""));
}
document.addEventListener("afterpatch", showTitle);
document.addEventListener("arrived", showTitle);

// A hidden tab holds no stream, and its title is all that can be seen of it.
setInterval(() => {
  if (!document.hidden || !document.querySelector("[data-inbox-count]")) return;
  const section = document.querySelector("#nav [aria-current]")?.getAttribute("href") ?? "";
  const address = `/live/counts?${new URLSearchParams({ section })}`;
  request(address, { abort: AbortSignal.timeout(HIDDEN_POLL_MS) }, ({ state }) => {
    if (state === "signed-out") showState(state);
  });
}, HIDDEN_POLL_MS);
