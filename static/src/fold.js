// A long message folds with no script. This keeps the reader's place, which a pane that opens at its end would lose.

/**
 * @param {Element} fold
 * @param {boolean} open
 * @param {Element | null} anchor What stays where it is.
 */
function unfold(fold, open, anchor) {
  const toggle = fold.nextElementSibling;
  if (!(toggle instanceof HTMLDetailsElement) || !anchor) return;
  const top = anchor.getBoundingClientRect().top;
  toggle.open = open;
  fold.setAttribute("hidden", "until-found");
  (fold.closest(".pane-body") ?? window).scrollBy(0, anchor.getBoundingClientRect().top - top);
}

document.addEventListener("click", (event) => {
  const toggle = /** @type {Element} */ (event.target).closest(".unfold");
  const fold = toggle?.previousElementSibling;
  if (!(toggle instanceof HTMLDetailsElement) || !fold) return;
  event.preventDefault();
  unfold(fold, !toggle.open, toggle.open ? toggle : fold);
});

/**
 * A search of the page either announces its match or scrolls the clipped text to it. The message then stays open under live updates.
 * @param {Event} event
 */
function unfoldFound({ target }) {
  if (target instanceof Element && target.matches(".fold:has(+ .unfold:not([open]))")) unfold(target, true, target.firstElementChild);
}

addEventListener("beforematch", unfoldFound, true);
addEventListener("scroll", (event) => /** @type {Element} */ (event.target).scrollTop && unfoldFound(event), true);
