// Sending empties the box at once. Each message waits above it, as a form with a draft of its own, until the server has it.
import { actionOf, draftOf, draftedActions, dropDraft, keepDraft, restoreDraft } from "./drafts.js";
import { postInBackground } from "./forms.js";
import { follow } from "./live.js";

const UNCONFIRMED = "This may not have been sent. Sending it again cannot double it.";
const HELD_BACK = "Not sent, since the one before it was not.";

const composer = () => /** @type {HTMLFormElement | null} */ (document.querySelector(".composer > form"));

/** @param {HTMLFormElement} form */
const boxOf = (form) => /** @type {HTMLTextAreaElement} */ (form.elements.namedItem("text"));

/** Messages go one at a time, so that they arrive in order. It settles as false if one failed. */
let queue = Promise.resolve(true);
/** The actions of the messages that are in the queue. */
const queued = new Set();

/**
 * @param {string} action The composer's, and after a # the id by which the service knows a repeat.
 * @returns {HTMLFormElement}
 */
function addUnsent(action) {
  const template = /** @type {HTMLTemplateElement} */ (document.getElementById("unsent-message"));
  const message = /** @type {HTMLFormElement} */ (document.importNode(template.content, true).firstElementChild);
  message.setAttribute("action", action);
  /** @type {HTMLInputElement} */ (message.elements.namedItem("client_id")).value = action.split("#")[1];
  document.getElementById("unsent")?.append(message);
  return message;
}

/**
 * @param {HTMLFormElement} message
 * @param {string} problem Empty while it is on its way.
 */
function showStatus(message, problem) {
  message.classList.toggle("failed", Boolean(problem));
  message.querySelector("[role=status]")?.replaceChildren(problem || "Sending…");
}

/** @param {HTMLFormElement} message */
function send(message) {
  const action = actionOf(message);
  if (queued.has(action)) return;
  const ahead = queued.size > 0 ? queue : Promise.resolve(true);
  queued.add(action);
  showStatus(message, "");
  queue = ahead.then(async (previousSent) => {
    const { done, problem } = previousSent ? await postInBackground(message, UNCONFIRMED) : { problem: HELD_BACK };
    queued.delete(action);
    // The page may have been drawn again meanwhile.
    const shown = [...document.querySelectorAll("form")].find((form) => actionOf(form) === action);
    if (done) shown?.remove();
    else if (shown) showStatus(shown, problem ?? "");
    return Boolean(done);
  });
}

/** @param {HTMLFormElement} form */
function sendTyped(form) {
  const box = boxOf(form);
  if (box.value.trim() === "") return;
  const message = addUnsent(`${actionOf(form)}#${Date.now()}-${crypto.getRandomValues(new Uint32Array(2)).join("")}`);
  boxOf(message).value = box.value;
  keepDraft(message);
  box.value = box.defaultValue = "";
  dropDraft(actionOf(form));
  form.querySelector(".restored")?.setAttribute("hidden", "");
  box.focus();
  send(message);

  const newest = document.querySelector("#history .newest a")?.getAttribute("href");
  if (newest) follow(newest);
  document.querySelector("#history .pane-body")?.scrollTo({ top: Number.MAX_SAFE_INTEGER });
}

document.addEventListener(
  "submit",
  (event) => {
    const form = /** @type {HTMLFormElement} */ (event.target);
    if (!form.closest(".composer")) return;
    event.preventDefault();
    if (form === composer()) sendTyped(form);
    else send(form);
  },
  true,
);

// Editing puts a message that failed back into the box, ahead of whatever is there.
document.addEventListener("click", (event) => {
  const message = /** @type {Element} */ (event.target).closest("#unsent .edit")?.closest("form");
  const form = composer();
  if (!message || !form) return;
  const box = boxOf(form);
  box.value = [boxOf(message).value, box.value].filter(Boolean).join("\n");
  keepDraft(form);
  dropDraft(actionOf(message));
  message.remove();
  box.focus();
});

document.addEventListener("click", (event) => {
  const message = /** @type {Element} */ (event.target).closest("#unsent .discard")?.closest("form");
  message?.remove();
});

// A letter typed with nothing in focus, as on arriving from the palette, begins a message.
document.addEventListener("keydown", (event) => {
  const isLetter = /^\S$/u.test(event.key) && !event.ctrlKey && !event.metaKey && !event.altKey;
  const form = composer();
  if (form && isLetter && /** @type {Element} */ (event.target).matches("body, #main, #pane")) boxOf(form).focus();
});

// The list opens on the newest conversation, which after a reload may not be the one that was being written in.
document.addEventListener("input", ({ target }) => {
  const form = composer();
  if (form?.contains(/** @type {Node} */ (target)) && location.pathname !== actionOf(form)) {
    history.replaceState(null, "", actionOf(form) + location.search);
  }
});

function restoreUnsent() {
  const form = composer();
  if (!form || document.querySelector("#unsent form")) return;
  for (const action of draftedActions(`${actionOf(form)}#`).sort()) {
    const message = addUnsent(action);
    restoreDraft(message, draftOf(action));
    showStatus(message, queued.has(action) ? "" : UNCONFIRMED);
  }
}

document.addEventListener("afterpatch", (event) => /** @type {CustomEvent<string>} */ (event).detail === "#content" && restoreUnsent());
document.addEventListener("arrived", restoreUnsent);
restoreUnsent();
