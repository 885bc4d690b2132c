// Changes the theme at once, while the server is told.
import { showProblem } from "./forms.js";

const BAR_COLOURS = "meta[name=theme-color]";

document.addEventListener("submit", async (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.id !== "theme") return;
  event.preventDefault();
  const chosen = /** @type {HTMLButtonElement} */ (event.submitter);
  document.documentElement.className = `theme-${chosen.value}`;
  for (const button of form.querySelectorAll("button")) button.ariaPressed = String(button === chosen);
  try {
    // The answer is this page again, which has the colours of the browser's own bars.
    const answer = await fetch(form.action, { method: "POST", body: new URLSearchParams({ theme: chosen.value }) });
    if (!answer.ok) throw new Error(answer.statusText);
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    for (const old of document.querySelectorAll(BAR_COLOURS)) old.remove();
    document.head.append(...page.querySelectorAll(BAR_COLOURS));
  } catch {
    showProblem(form, "Meshdeck did not answer, so this theme may not be kept.");
  }
});
