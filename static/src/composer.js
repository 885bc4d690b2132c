// Sending empties the box at once. Each message stands at the end of the conversation, as a form with a draft of its own,
// until the stream brings the real one.
import { actionOf, draftOf, draftedActions, dropDraft, keepDraft, restoreDraft } from "./drafts.js";
import { failureOf, noteFailure } from "./failures.js";
import { postInBackground } from "./forms.js";
import { goToNewest, keepingPlace, run } from "./scroll.js";

const UNCONFIRMED = "This may not have been sent. Sending it again cannot double it.";
const HELD_BACK = "Not sent, since the one before it was not.";

const composer = () => /** @type {HTMLFormElement | null} */ (document.querySelector(".composer > form"));

/** @param {HTMLFormElement} form */
const boxOf = (form) => /** @type {HTMLTextAreaElement} */ (form.elements.namedItem("text"));

/** The messages on their way, by action. A conversation's go one at a time, so that they arrive in order.
 * Each settles as false if it failed.
 * @type {Map<string, Promise<boolean>>} */
const queued = new Map();
/** The number of the last message that the server took from this page. */
let lastSent = 0;

const unsent = () => /** @type {HTMLFormElement[]} */ ([...document.querySelectorAll("#unsent form")]);

/** The stream may show a message before or after its post is answered. Either way it takes its stand-in's place at once. */
function makeWay() {
  const { total, wrote } = run();
  for (const message of unsent()) {
    if (total >= Number(message.dataset.seq)) message.remove();
    // Until the answer this is a guess, since the person may have written on another device too.
    else message.hidden = wrote > Number(message.dataset.after);
  }
}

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
  message.querySelector(".words")?.replaceChildren(boxOf(message).value.trim());
}

/**
 * @param {HTMLFormElement} message
 * @param {number} [sent] Its number, if the server took it.
 * @param {string} [problem]
 */
function showOutcome(message, sent, problem) {
  delete message.dataset.after;
  if (sent) {
    lastSent = sent;
    message.dataset.seq = String(sent);
    message.querySelector("[role=status]")?.replaceChildren("Sent");
  } else {
    showStatus(message, problem ?? UNCONFIRMED);
  }
  makeWay();
}

/**
 * The outcome of the last message that is on its way in the same conversation.
 * @param {string} action
 */
function outcomeAhead(action) {
  const [conversation] = action.split("#");
  const ahead = [...queued.keys()].filter((other) => other.startsWith(`${conversation}#`));
  return queued.get(ahead[ahead.length - 1]) ?? Promise.resolve(true);
}

/** @param {HTMLFormElement} message */
function send(message) {
  const action = actionOf(message);
  if (queued.has(action)) return;
  showStatus(message, "");
  const outcome = outcomeAhead(action).then(async (previousSent) => {
    message.dataset.after = String(Math.max(run().total, lastSent));
    const { done, problem, sent } = previousSent ? await postInBackground(message, UNCONFIRMED) : { problem: HELD_BACK };
    queued.delete(action);
    // The page may have been drawn again meanwhile.
    const shown = unsent().find((form) => actionOf(form) === action);
    if (shown) keepingPlace(() => showOutcome(shown, sent, problem));
    noteFailure(action, done ? "" : (problem ?? UNCONFIRMED));
    return Boolean(done);
  });
  queued.set(action, outcome);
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
  goToNewest();
}

document.addEventListener(
  "submit",
  (event) => {
    const form = /** @type {HTMLFormElement} */ (event.target);
    if (!form.closest(".composer, #unsent")) return;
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
  if (!form || unsent().length > 0) return;
  for (const action of draftedActions(`${actionOf(form)}#`).sort()) {
    const message = addUnsent(action);
    restoreDraft(message, draftOf(action));
    showStatus(message, queued.has(action) ? "" : (failureOf(action) ?? UNCONFIRMED));
  }
}

// It captures, so that it comes before the pane is put in its place.
document.addEventListener("afterpatch", makeWay, true);
document.addEventListener("afterpatch", (event) => {
  if (/** @type {CustomEvent<string>} */ (event).detail === "#content") restoreUnsent();
});
document.addEventListener("arrived", () => {
  lastSent = 0;
  restoreUnsent();
});
restoreUnsent();
