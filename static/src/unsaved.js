// Shows what was typed into a form that the server has taken away, as when its project is archived or a role changes.
import { actionOf, draftOf, sending } from "./drafts.js";

/** The page on which each form was typed in, by the form's action.
 * @type {Map<string, string>} */
const typedOn = new Map();

document.addEventListener("input", (event) => {
  const form = /** @type {Element} */ (event.target).closest("#content form");
  if (form) typedOn.set(actionOf(/** @type {HTMLFormElement} */ (form)), location.pathname);
});

/** @param {string} action */
const typedText = (action) =>
  draftOf(action).flatMap((field) =>
    Object.entries(field).flatMap(([name, { value, began }]) => (value === began || name.includes("=") ? [] : value)),
  );

document.addEventListener("afterpatch", (event) => {
  if (/** @type {CustomEvent<string>} */ (event).detail !== "#content") return;
  const present = [...document.forms].map(actionOf);
  const texts = [...typedOn].flatMap(([action, page]) =>
    page !== location.pathname || present.includes(action) || sending.has(action) ? [] : typedText(action),
  );
  const notice = document.getElementById("unsaved");
  notice?.toggleAttribute("hidden", texts.length === 0);
  notice?.querySelector("textarea")?.replaceChildren(texts.join("\n\n"));
  if (texts.length > 0) notice?.scrollIntoView({ block: "nearest" });
});
