// A long message folds with no script. This only keeps the reader's place, which a pane that opens at its end would lose.

/**
 * @param {HTMLDetailsElement} toggle
 * @param {Element} anchor What stays where it is.
 */
function flip(toggle, anchor) {
  const top = anchor.getBoundingClientRect().top;
  toggle.open = !toggle.open;
  (toggle.closest(".pane-body") ?? window).scrollBy(0, anchor.getBoundingClientRect().top - top);
}

document.addEventListener("click", (event) => {
  const toggle = /** @type {Element} */ (event.target).closest("summary")?.parentElement;
  if (!(toggle instanceof HTMLDetailsElement) || !toggle.matches(".unfold")) return;
  event.preventDefault();
  flip(toggle, toggle.open ? toggle : (toggle.previousElementSibling ?? toggle));
});

// A search of the page scrolls the clipped text to what it found.
addEventListener(
  "scroll",
  ({ target }) => {
    if (!(target instanceof Element) || !target.matches(".fold") || !target.scrollTop) return;
    const toggle = /** @type {HTMLDetailsElement} */ (target.nextElementSibling);
    flip(toggle, target.firstElementChild ?? target);
  },
  true,
);
