// Moves a ticket by dragging or by keyboard. The server decides, and the live board shows the result.
import { openDialog } from "./dialog.js";

/** @param {EventTarget | null} target */
const columnOf = (target) => (target instanceof Element ? /** @type {HTMLElement | null} */ (target.closest(".column")) : null);
/** @param {EventTarget | null} target */
const cardOf = (target) => (target instanceof Element ? target.closest(".card[draggable=true]") : null);
const columns = () => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".column")]);

/**
 * @param {HTMLElement} from
 * @param {HTMLElement} to
 */
const allows = (from, to) => (from.dataset.targets ?? "").split(" ").includes(to.dataset.status ?? "");

/** @param {HTMLElement} column */
const isClosed = (column) => ["done", "cancelled"].includes(column.dataset.status ?? "");

/** The card that keeps the focus once it lands in its new column. */
let followed = "";
/** @typedef {{ticket: string, handoff: string, from: HTMLElement}} Picked A card as it was when it was picked up. */
/** @type {Picked | undefined} */
let dragged;

/**
 * @param {Element} card
 * @param {HTMLElement} from
 * @returns {Picked}
 */
const pick = (card, from) => ({
  ticket: card.querySelector("a")?.getAttribute("href") ?? "",
  handoff: card.getAttribute("data-handoff") ?? "",
  from,
});

/**
 * @param {Picked} card
 * @param {HTMLElement} to
 * @param {boolean} [ask] Have the Move dialog confirm it.
 */
function move({ ticket, handoff, from }, to, ask) {
  const form = /** @type {HTMLFormElement} */ (document.getElementById("drop"));
  const status = to.dataset.status ?? "";
  // A reviewer needs a summary, which the dialog asks for.
  if ((ask || status === "in_review") && allows(from, to)) {
    openDialog(`${ticket}/move?${new URLSearchParams({ status, handoff })}`);
  } else if (from !== to) {
    form.setAttribute("action", `${ticket}/drop?${new URLSearchParams({ from: from.dataset.status ?? "", handoff })}`);
    /** @type {HTMLInputElement} */ (form.firstElementChild).value = status;
    form.requestSubmit();
  }
}

document.addEventListener("dragstart", (event) => {
  const card = cardOf(event.target);
  const from = columnOf(card);
  if (!card || !from) return;
  dragged = pick(card, from);
  event.dataTransfer?.setData("application/x-meshdeck-ticket", card.id);
  for (const column of columns()) column.classList.toggle("allowed", allows(from, column));
});

document.addEventListener("dragover", (event) => {
  if (!dragged) return;
  const over = columnOf(event.target);
  if (over) event.preventDefault();
  for (const column of columns()) column.classList.toggle("over", column === over);
});

document.addEventListener("drop", (event) => {
  const to = columnOf(event.target);
  if (!dragged || !to) return;
  event.preventDefault();
  move(dragged, to);
});

document.addEventListener("dragend", () => {
  dragged = undefined;
  for (const column of columns()) column.classList.remove("allowed", "over");
});

document.addEventListener("keydown", (event) => {
  const card = cardOf(event.target);
  const from = columnOf(card);
  if (!card || !from || !event.shiftKey || event.repeat || !["ArrowLeft", "ArrowRight"].includes(event.key)) return;
  event.preventDefault();
  const all = event.key === "ArrowRight" ? columns() : columns().reverse();
  const ahead = all.slice(all.indexOf(from) + 1);
  const to = ahead.find((column) => allows(from, column)) ?? ahead[0];
  // A key picks no column, so one that would close the ticket, or take it back from being closed, asks first.
  if (to) move(pick(card, from), to, isClosed(from) || isClosed(to));
});

document.addEventListener("beforepatch", () => (followed = cardOf(document.activeElement)?.id ?? ""));
document.addEventListener("afterpatch", () => {
  const card = document.getElementById(followed);
  if (card && !card.contains(document.activeElement)) card.querySelector("a")?.focus();
});
