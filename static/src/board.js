// Moves a ticket by dragging or by keyboard. The server decides, and the live board shows the result.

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

/** The card that keeps the focus once it lands in its new column. */
let followed = "";
/** @type {{ticket: string, from: HTMLElement} | undefined} */
let dragged;

/** @param {Element} card */
const ticketOf = (card) => card.querySelector("a")?.getAttribute("href") ?? "";

/**
 * @param {string} ticket Its address.
 * @param {HTMLElement} from
 * @param {HTMLElement} to
 */
function move(ticket, from, to) {
  const form = /** @type {HTMLFormElement} */ (document.getElementById("drop"));
  if (to.dataset.status === "in_review" && allows(from, to)) {
    // A reviewer needs a summary, which the dialog asks for.
    const ask = form.appendChild(document.createElement("a"));
    ask.href = `${ticket}/move?status=in_review`;
    ask.setAttribute("aria-haspopup", "dialog");
    ask.click();
    ask.remove();
  } else if (from !== to) {
    form.setAttribute("action", `${ticket}/drop?from=${encodeURIComponent(from.dataset.status ?? "")}`);
    /** @type {HTMLInputElement} */ (form.firstElementChild).value = to.dataset.status ?? "";
    form.requestSubmit();
  }
}

document.addEventListener("dragstart", (event) => {
  const card = cardOf(event.target);
  const from = columnOf(card);
  if (!card || !from) return;
  dragged = { ticket: ticketOf(card), from };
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
  move(dragged.ticket, dragged.from, to);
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
  if (to) move(ticketOf(card), from, to);
});

document.addEventListener("beforepatch", () => (followed = cardOf(document.activeElement)?.id ?? ""));
document.addEventListener("afterpatch", () => {
  const card = document.getElementById(followed);
  if (card && !card.contains(document.activeElement)) card.querySelector("a")?.focus();
});
