// Shows at once where a click or a key leads, and what it will replace. The looks are in waiting.css.
import { revealRow, shownList } from "./place.js";

export function stopWaiting() {
  for (const link of document.querySelectorAll("a.pressed")) link.classList.remove("pressed");
  for (const part of document.querySelectorAll("#pane, #content")) part.removeAttribute("aria-busy");
}

/**
 * Whether a path is that of one item of the list that is shown, such as a conversation or a board's ticket.
 * @param {string} path
 */
function isItemOfList(path) {
  const [list] = shownList().split("?");
  const prefix = `${list.replace(/board$/, "tickets")}/`;
  if (!list || !path.startsWith(prefix)) return false;
  const item = path.slice(prefix.length);
  return item !== "new" && !item.includes("/");
}

/**
 * Which part will be replaced is the server's to say, so this is a guess by the address.
 * @param {URL} url
 * @param {Element | null | undefined} link
 */
function replacesOnlyPane(url, link) {
  const closesPane = url.pathname + url.search === shownList() && document.querySelector(".pane-chosen");
  return closesPane || (isItemOfList(url.pathname) && !link?.closest(".tabs"));
}

/**
 * @param {URL} url
 * @param {Element | null | undefined} link
 */
export function showWaiting(url, link) {
  const rows = /** @type {HTMLAnchorElement[]} */ ([...document.querySelectorAll(".split-list a.row, .card-title, #close-peek")]);
  const row = rows.find((each) => each.pathname === url.pathname);
  // This measures, so it comes before the changes, which are then styled once.
  if (link && row) revealRow(row);
  link?.classList.add("pressed");
  row?.classList.add("pressed");
  document.getElementById(replacesOnlyPane(url, link) ? "pane" : "content")?.setAttribute("aria-busy", "true");
}
