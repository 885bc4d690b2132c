// Keeps the app's badge and its notifications in step with the inbox, and goes where a notification that was tapped leads.
import { findWorker } from "./alerts.js";
import { closeSettled, setBadge } from "./push.js";

// Signing out takes a moment, in which an update would otherwise put the badge back.
let signingOut = false;

const shown = async () => (await (await findWorker())?.getNotifications()) ?? [];

/** @param {string} count */
async function followInbox(count) {
  setBadge(Number(count));
  const notifications = await shown();
  for (const notification of notifications) {
    if (document.hasFocus() && notification.data?.path === location.pathname) notification.close();
  }
  // The next change makes up for a failure.
  await closeSettled(notifications).catch(() => {});
}

function followSidebar() {
  const count = document.querySelector("#nav [data-inbox-count]")?.getAttribute("data-inbox-count");
  if (count && !signingOut) followInbox(count);
}

document.addEventListener("afterpatch", (event) => /** @type {CustomEvent<string>} */ (event).detail === "#nav" && followSidebar());
// This follows each load, and each return to the tab.
document.addEventListener("caughtup", followSidebar);

document.addEventListener("submit", (event) => {
  if (/** @type {Element} */ (event.target).id !== "sign-out") return;
  signingOut = true;
  setBadge(0);
});

// The sign-in has expired, or was ended from another browser.
document.addEventListener("signedout", async () => {
  setBadge(0);
  for (const notification of await shown()) notification.close();
});

/** Whether leaving would take away something typed, a dialog, or a secret that is shown only once. */
function isInUse() {
  const fields = /** @type {HTMLInputElement[]} */ ([...document.querySelectorAll("textarea, input:not([type=checkbox], [type=radio])")]);
  const isTypedIn = fields.some((field) => field.value !== field.defaultValue);
  return isTypedIn || Boolean(document.querySelector("dialog[open], #secret, #unsent form, form.returned"));
}

// The worker first asks each page about an address, and then sends one of them there.
navigator.serviceWorker?.addEventListener("message", ({ data, ports: [reply] }) => {
  if (!reply) location.assign(data.href);
  else if (new URL(data.href).pathname === location.pathname) reply.postMessage("there");
  else reply.postMessage(isInUse() ? "in use" : "free");
});
