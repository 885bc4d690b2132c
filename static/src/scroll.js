// New messages move a conversation only while its reader is at the end of it.

const AT_END_PX = 8;

/** @type {{pane: Element, anchor: Element, top: number} | undefined} */
let held;

document.addEventListener("beforepatch", () => {
  held = undefined;
  const pane = document.querySelector(".from-end");
  if (!pane || pane.scrollTop > -AT_END_PX) return;
  const edge = pane.getBoundingClientRect().top;
  const anchor = [...pane.querySelectorAll(".message")].find((message) => message.getBoundingClientRect().bottom > edge);
  if (anchor) held = { pane, anchor, top: anchor.getBoundingClientRect().top };
});

document.addEventListener("afterpatch", () => {
  if (held?.anchor.isConnected) held.pane.scrollTop += held.anchor.getBoundingClientRect().top - held.top;
  // So many have arrived that what was being read has made way for them.
  else if (held?.pane.isConnected) /** @type {HTMLElement | null} */ (held.anchor.querySelector(".permalink"))?.click();
});
