// Moves a ticket by dragging or by keyboard. The card goes at once, and comes back if the server refuses.
import { dialog, openDialog } from "./dialog.js";
import { submit } from "./forms.js";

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
/** @typedef {{id: string, ticket: string, handoff: string, from: HTMLElement}} Picked A card as it was when it was picked up. */
/** @type {Picked | undefined} */
let dragged;

/**
 * @param {Element} card
 * @param {HTMLElement} from
 * @returns {Picked}
 */
const pick = (card, from) => ({
  id: card.id,
  ticket: card.querySelector("a")?.getAttribute("href") ?? "",
  handoff: card.getAttribute("data-handoff") ?? "",
  from,
});

/**
 * Shows a card at the top of a column, as not yet confirmed. The next update of the board puts it where it belongs.
 * @param {HTMLElement | null} card
 * @param {HTMLElement} to
 * @returns {() => void} Puts it back, unless such an update has come.
 */
function showMoved(card, to) {
  const [column, next] = [card?.parentElement, card?.nextSibling ?? null];
  /** @param {() => void} place */
  const keepingFocus = (place) => {
    const hadFocus = card?.contains(document.activeElement);
    place();
    if (hadFocus) card?.querySelector("a")?.focus();
  };
  if (!card) return () => {};
  card.ariaBusy = "true";
  keepingFocus(() => to.firstElementChild?.after(card));
  return () => {
    if (card.isConnected && card.ariaBusy) keepingFocus(() => column?.insertBefore(card, next?.parentNode === column ? next : null));
    card.ariaBusy = null;
  };
}

/**
 * @param {Picked} card
 * @param {HTMLElement} to
 * @param {boolean} [ask] Have the Move dialog confirm it.
 */
async function move({ id, ticket, handoff, from }, to, ask) {
  const status = to.dataset.status ?? "";
  // A reviewer needs a summary, which the dialog asks for.
  if ((ask || status === "in_review") && allows(from, to)) {
    openDialog(`${ticket}/move?${new URLSearchParams({ status, handoff })}`);
  } else if (from !== to) {
    // Each move has a form of its own, so that the next need not wait for it.
    const form = document.createElement("form");
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "status", value: status }));
    const action = `${ticket}/drop?${new URLSearchParams({ from: from.dataset.status ?? "", handoff })}`;
    form.setAttribute("action", action);
    const putBack = showMoved(allows(from, to) ? document.getElementById(id) : null, to);
    if (!(await submit(form, action))) putBack();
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

document.addEventListener("keydown", (event) => {
  const isTyping = /** @type {Element} */ (event.target).matches("textarea, input:not([type=checkbox]), select");
  if (event.key === "Escape" && !isTyping && !dialog().open) document.getElementById("close-peek")?.click();
});

document.addEventListener("beforepatch", () => (followed = cardOf(document.activeElement)?.id ?? ""));
document.addEventListener("afterpatch", () => {
  const card = document.getElementById(followed);
  if (card && !card.contains(document.activeElement)) card.querySelector("a")?.focus();
});
