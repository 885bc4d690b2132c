// Tells of a message that was not sent while its conversation is out of sight, and remembers why it was not.
import { actionOf, draftOf } from "./drafts.js";

/** By the message's action. One is `heeded` once its notice has been followed.
 * @type {Map<string, {problem: string, heeded?: boolean}>} */
const failures = new Map();

/** @param {string} action */
export const failureOf = (action) => failures.get(action)?.problem;

/**
 * @param {string} action
 * @param {string} problem Empty if it has been sent.
 */
export function noteFailure(action, problem) {
  if (problem) failures.set(action, { problem });
  else failures.delete(action);
  showNotice();
}

function showNotice() {
  document.getElementById("not-sent")?.remove();
  // A message that was discarded or edited has no draft.
  for (const action of failures.keys()) if (draftOf(action).length === 0) failures.delete(action);
  const inSight = [...document.forms].filter((form) => form.checkVisibility()).map(actionOf);
  const missed = [...failures].filter(([action, { heeded }]) => !heeded && !inSight.includes(action));
  if (missed.length === 0) return;
  const [conversation] = missed[0][0].split("#");
  const link = Object.assign(document.createElement("a"), { className: "link", href: conversation, textContent: "Go to it" });
  link.addEventListener("click", () => {
    for (const [action, failure] of missed) failure.heeded = action.startsWith(`${conversation}#`);
  });
  const notice = Object.assign(document.createElement("p"), { id: "not-sent", className: "notice tone-danger" });
  notice.append("A message of yours was not sent. ", link);
  document.querySelector(".banner")?.append(notice);
}

// The new pane gets its unsent messages back first.
document.addEventListener("arrived", () => queueMicrotask(showNotice));
