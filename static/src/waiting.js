// Shows at once where a click or a key leads, and what it will replace. The looks are in waiting.css.
import { revealRow, shownList } from "./place.js";

export function stopWaiting() {
  for (const link of document.querySelectorAll("a.pressed")) link.classList.remove("pressed");
  for (const part of document.querySelectorAll("#pane, #content")) part.removeAttribute("aria-busy");
}

/**
 * Which part will be replaced is the server's to say, so that is a guess by the address.
 * @param {URL} url
 * @param {Element | null | undefined} link
 */
export function showWaiting(url, link) {
  const items = `${shownList().split("?")[0].replace(/board$/, "tickets")}/`;
  const isItem = shownList() && url.pathname.startsWith(items) && !/\/|^new$/.test(url.pathname.slice(items.length));
  const rows = /** @type {HTMLAnchorElement[]} */ ([...document.querySelectorAll(".split-list a.row, .card-title, #close-peek")]);
  const row = rows.find((each) => each.pathname === url.pathname);
  for (const pressed of [link, row]) pressed?.classList.add("pressed");
  if (link && row) revealRow(row);
  const closesPane = url.pathname + url.search === shownList() && document.querySelector(".pane-chosen");
  document.getElementById(closesPane || (isItem && !link?.closest(".tabs")) ? "pane" : "content")?.setAttribute("aria-busy", "true");
}
