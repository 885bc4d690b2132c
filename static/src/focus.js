// Says where the keyboard goes on, once a page or a pane has arrived.

/**
 * @param {HTMLElement} part What is new. A screen reader says its name.
 * @param {string} oldPath Of what was open beside the same list. If its pane has closed, the keyboard goes on from its row.
 */
export function focusOn(part, oldPath) {
  const hasClosed = document.getElementById("pane")?.checkVisibility() === false;
  const rows = /** @type {HTMLAnchorElement[]} */ ([...document.querySelectorAll(".rows a, .card-title")]);
  const target = (hasClosed ? rows.find((row) => row.pathname === oldPath) : undefined) ?? part.querySelector("[autofocus]");
  part.ariaLabel = document.querySelector("#stream a")?.textContent?.trim() || null;
  /** @type {HTMLElement} */ (target ?? part).focus({ preventScroll: true });
}

/** @param {HTMLTextAreaElement} field After a save that leads to the same page, its person may already be typing in it again. */
export function returnTo({ id, selectionStart, selectionEnd }) {
  const field = document.getElementById(id);
  if (!(field instanceof HTMLTextAreaElement || field instanceof HTMLInputElement)) return;
  field.focus({ preventScroll: true });
  if (field.selectionStart !== null) field.setSelectionRange(selectionStart, selectionEnd);
}
