// Takes everything private out of a tab whose sign-in has ended. What was typed is in drafts.js, and comes back after a new sign-in.
import { dialog, reopenAfterSignIn } from "./dialog.js";
import { actionOf } from "./drafts.js";
import { showState } from "./live.js";
import { remember } from "./regions.js";

/** A hidden tab has no stream, so it hears of a sign-out from the tab that did it. */
const otherTabs = new BroadcastChannel("sign-out");

const isCleared = () => document.getElementById("sign-in-again") !== null;

function closeDialog() {
  const form = dialog().querySelector("form");
  if (form) reopenAfterSignIn(actionOf(form));
  dialog().close();
  document.getElementById("dialog-body")?.replaceChildren();
}

function clearPage() {
  if (isCleared()) return;
  closeDialog();
  const template = /** @type {HTMLTemplateElement} */ (document.getElementById("signed-out"));
  const notice = document.importNode(template.content, true);
  const link = /** @type {HTMLAnchorElement} */ (notice.getElementById("sign-in-again"));
  link.search = String(new URLSearchParams({ next: location.pathname + location.search }));
  // The stream goes on trying, since the person may sign in again in another tab.
  const stream = document.querySelector("#stream a")?.getAttribute("href") ?? "";
  notice.querySelector("#stream a")?.setAttribute("href", stream);

  for (const part of document.querySelectorAll("body > :not(dialog, template)")) part.remove();
  document.body.prepend(notice);
  remember();
  document.title = "Signed out · Meshdeck";
  document.getElementById("main")?.focus();
}

document.addEventListener("signedout", clearPage);
// Whoever has signed in may be someone else, so nothing of this page is used again.
document.addEventListener("caughtup", () => isCleared() && location.reload());

document.addEventListener("submit", (event) => {
  if (/** @type {Element} */ (event.target).id === "sign-out") otherTabs.postMessage(null);
});
otherTabs.addEventListener("message", () => document.hidden && showState("signed-out"));
