// New messages move a conversation only while its reader is at the end of it.

const AT_END_PX = 8;

/** @type {{pane: Element, anchor: Element, top: number} | undefined} */
let held;
/** @type {Element | undefined} The pane, if its reader is at the newest message. */
let followed;

/** @param {Element} pane One that opens at its end counts its scroll from there. */
const fromEnd = (pane) => (pane.matches(".from-end") ? -pane.scrollTop : pane.scrollHeight - pane.clientHeight - pane.scrollTop);

document.addEventListener("beforepatch", () => {
  held = followed = undefined;
  const pane = document.querySelector("#history .pane-body");
  if (!pane) return;
  if (fromEnd(pane) < AT_END_PX) {
    followed = pane;
    return;
  }
  const edge = pane.getBoundingClientRect().top;
  const anchor = [...pane.querySelectorAll(".message")].find((message) => message.getBoundingClientRect().bottom > edge);
  if (anchor) held = { pane, anchor, top: anchor.getBoundingClientRect().top };
});

document.addEventListener("afterpatch", () => {
  if (followed) followed.scrollTop += fromEnd(followed);
  else if (held?.anchor.isConnected) held.pane.scrollTop += held.anchor.getBoundingClientRect().top - held.top;
  // So many have arrived that what was being read has made way for them.
  else if (held?.pane.isConnected) /** @type {HTMLElement | null} */ (held.anchor.querySelector(".permalink"))?.click();
});
