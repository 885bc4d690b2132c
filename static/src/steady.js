// Holds a scrolled list still while its rows change places. The browser would follow a row that has moved to the top.

const ROWS = ":is(.rows, tbody) > [id]";
const SCROLLERS = ".split-list, .pane-body, .peek-body, .inbox-scroll, dialog, html";

/** @type {{id: string, top: number}[]} The rows that were in view before the patch. */
let inView = [];
/** @type {Element | null | undefined} */
let scroller;

document.addEventListener("beforepatch", (event) => {
  const region = document.querySelector(/** @type {CustomEvent<string>} */ (event).detail);
  const rows = [...(region?.querySelectorAll(ROWS) ?? [])];
  scroller = rows[0]?.closest(SCROLLERS);
  inView = (scroller?.scrollTop ? rows : []).flatMap((row) => {
    const { top, bottom } = row.getBoundingClientRect();
    return bottom > 0 && top < innerHeight ? { id: row.id, top } : [];
  });
});

function holdStill() {
  const shifts = inView.flatMap(({ id, top }) => {
    const row = document.getElementById(id);
    return row ? row.getBoundingClientRect().top - top : [];
  });
  // The median is what most rows did. Of fewer than three, it could be the one that moved.
  if (shifts.length < 3) return;
  const shift = shifts.sort((a, b) => a - b)[Math.floor(shifts.length / 2)];
  if (Math.abs(shift) >= 1) scroller?.scrollBy(0, shift);
}

// It captures, so that it comes before any script that scrolls on purpose.
document.addEventListener("afterpatch", holdStill, true);
