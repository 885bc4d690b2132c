// Ages the relative times that the server rendered, with the same steps as views/ui/time.go.

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["year", 365 * 86_400],
  ["month", 30 * 86_400],
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
];
// The reader's clock may be wrong, so time is counted from the server's.
const skew = Date.now() - Number(document.body.dataset.now);

/** @type {Intl.RelativeTimeFormat | undefined} */
let words;

/** @param {Element | null} within */
function age(within) {
  // Made here, since loading a locale would hold up the first paint.
  words ??= new Intl.RelativeTimeFormat("en");
  for (const element of within?.querySelectorAll("time") ?? []) {
    const seconds = (Date.parse(element.dateTime) + skew - Date.now()) / 1000;
    const step = UNITS.find(([, size]) => Math.abs(seconds) >= size);
    const text = step ? words.format(Math.trunc(seconds / step[1]), step[0]) : "just now";
    if (element.textContent !== text) element.textContent = text;
  }
}

setInterval(() => age(document.body), 20_000);
// A stream does not send these words again, so a patch brings back those that the page came with.
document.addEventListener("afterpatch", (event) => age(document.querySelector(/** @type {CustomEvent<string>} */ (event).detail)));
document.addEventListener("caughtup", () => age(document.body));
