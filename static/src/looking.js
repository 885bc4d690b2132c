// Tells the server that the person is using a page, which holds their alerts back. A tab that is merely open says nothing.

const REPEAT_MS = 20_000;
/** How soon it is said again if other items have come on the screen. */
const SOONEST_MS = 2000;
/** How long the server holds alerts back each time. */
const HOLD_MS = 60_000;
/** A page that is being left is hidden too, but does not last this long. */
const HIDDEN_MS = 250;
/** When it was last said, by any tab. */
const SAID_AT = "looking at";

let reported = "";
let checkedAt = 0;

const sinceSaid = () => Math.abs(Date.now() - Number(localStorage.getItem(SAID_AT)));

/** @param {Record<string, string>} fields */
const tell = (fields) => fetch("/push/looking", { method: "POST", body: new URLSearchParams(fields), keepalive: true }).catch(() => {});

/** The inbox's items that are on the screen: its rows, and the one that is open. */
function visibleItems() {
  const rows = [...document.querySelectorAll("#inbox-list li[id^=item-]")].filter((row) => {
    const { top, bottom } = row.getBoundingClientRect();
    return top > 0 && bottom < innerHeight;
  });
  const open = document.getElementById("inbox-item") ? location.pathname.split("/").slice(-1) : [];
  return [...rows.map(({ id }) => id.replace("item-", "")), ...open].join(" ");
}

/** @param {Event} event */
function noteInput({ isTrusted }) {
  if (!isTrusted || Math.abs(Date.now() - checkedAt) < SOONEST_MS || !document.querySelector("[data-inbox-count]")) return;
  checkedAt = Date.now();
  const items = visibleItems();
  if (sinceSaid() < REPEAT_MS && (items === "" || items === reported)) return;
  reported = items;
  localStorage.setItem(SAID_AT, String(Date.now()));
  tell({ items });
}

for (const input of ["pointerdown", "keydown", "wheel"]) addEventListener(input, noteInput, { capture: true, passive: true });

document.addEventListener("visibilitychange", () => {
  setTimeout(() => {
    if (!document.hidden || sinceSaid() > HOLD_MS) return;
    localStorage.removeItem(SAID_AT);
    checkedAt = 0;
    tell({ away: "true" });
  }, HIDDEN_MS);
});
