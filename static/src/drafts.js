// Keeps what was typed into a form until the server confirms the save: across a reload, a new sign-in and a closed dialog.
// A draft belongs to one act on one object, which the form's action names.

/**
 * @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control
 * @typedef {{value: string, began: string}} Entry What a control holds, and what it held before it was edited.
 * @typedef {Record<string, Entry>} Field The controls of one field, with the hidden ones that name the version it began from.
 * @typedef {Field[]} Draft
 */

/** The hidden controls that speak for a whole form: which submission this is, and of which version. */
const ABOUT_FORM = "[name=client_id], [name=version]";
const DRAFTED_CONTROLS = ":is(input, textarea, select)[name]:not([type=password], [type=file])";

/** @param {string} action */
const keyOf = (action) => `draft ${document.body.dataset.account} ${new URL(action, location.href)}`;

/** @param {HTMLFormElement} form A control named "action" would hide the property. */
export const actionOf = (form) => form.getAttribute("action") ?? "";

/**
 * @param {string} action
 * @returns {Draft}
 */
export const draftOf = (action) => JSON.parse(sessionStorage.getItem(keyOf(action)) ?? "[]");

/** @param {string} action */
export const dropDraft = (action) => sessionStorage.removeItem(keyOf(action));

/**
 * The actions that begin so, and have a draft.
 * @param {string} start
 */
export function draftedActions(start) {
  const prefix = keyOf(start);
  return Object.keys(sessionStorage).flatMap((key) => (key.startsWith(prefix) ? start + key.slice(prefix.length) : []));
}

/**
 * @param {Control} control
 * @returns {control is HTMLInputElement}
 */
const isChoice = (control) => control.type === "radio" || control.type === "checkbox";

/** @param {Control} control */
const nameOf = (control) => (isChoice(control) ? `${control.name}=${control.value}` : control.name);

/** @param {Control} control */
const valueOf = (control) => (isChoice(control) ? String(control.checked) : control.value);

/** @param {Control} control */
function renderedValueOf(control) {
  if (control instanceof HTMLSelectElement) {
    const selected = [...control.options].find((option) => option.defaultSelected) ?? control.options[0];
    return selected?.value;
  }
  return isChoice(control) ? String(control.defaultChecked) : /** @type {HTMLTextAreaElement} */ (control).defaultValue;
}

/**
 * @param {Control} control
 * @param {string} value
 */
function setValue(control, value) {
  if (isChoice(control)) control.checked = value === "true";
  else control.value = value;
}

/** @param {HTMLFormElement} form */
const controlsOf = (form) => /** @type {Control[]} */ ([...form.querySelectorAll(DRAFTED_CONTROLS)]);

/**
 * The element around the controls that make one field, and so are kept or dropped together.
 * @param {Control} control
 */
const fieldAround = (control) => control.closest(".draft-field") ?? control.closest(".field, fieldset") ?? control;

/**
 * Notes the fields of a form that are edited. An edit that was undone is no draft, and must not hide a newer value later.
 * @param {HTMLFormElement} form
 */
export function keepDraft(form) {
  /** @type {Field} */
  const before = Object.assign({}, ...draftOf(actionOf(form)));
  /** @type {Map<Element, Field>} */
  const fields = new Map();
  /** @type {Set<Element>} */
  const edited = new Set();
  for (const control of controlsOf(form)) {
    const group = control.matches(ABOUT_FORM) ? form : fieldAround(control);
    // A colleague's version is shown only by a refusal, so after a reload the draft must meet that refusal again.
    const hasConflict = control.name.startsWith("was.") && group.querySelector(".other-text");
    const value = (hasConflict && before[control.name]?.value) || valueOf(control);
    const began = control.type === "hidden" ? value : (before[nameOf(control)]?.began ?? renderedValueOf(control));
    fields.set(group, { ...fields.get(group), [nameOf(control)]: { value, began } });
    if (value !== began) edited.add(group);
  }
  if (edited.size === 0) return dropDraft(actionOf(form));
  const draft = [...edited, form].map((group) => fields.get(group) ?? {});
  sessionStorage.setItem(keyOf(actionOf(form)), JSON.stringify(draft));
}

/**
 * Takes what the server now has as the form's starting point. Whatever was typed since it was sent is still a draft.
 * @param {HTMLFormElement} form
 * @param {Draft} saved
 */
export function confirmDraft(form, saved) {
  /** @type {Field} */
  const entries = Object.assign({}, ...saved);
  for (const control of controlsOf(form)) {
    const entry = entries[nameOf(control)];
    if (!entry || control.type === "hidden" || control instanceof HTMLSelectElement) continue;
    const typed = valueOf(control);
    if (isChoice(control)) control.defaultChecked = entry.value === "true";
    else /** @type {HTMLTextAreaElement} */ (control).defaultValue = entry.value;
    if (valueOf(control) !== typed) setValue(control, typed);
  }
  dropDraft(actionOf(form));
  keepDraft(form);
}

/**
 * A form that posts a draft's fields, and nothing else.
 * @param {Draft} draft
 * @param {string} action
 */
export function formOf(draft, action) {
  const form = document.createElement("form");
  form.setAttribute("action", action);
  for (const [key, { value }] of draft.flatMap((field) => Object.entries(field))) {
    const [name, choice] = key.split("=");
    if (choice !== undefined && value !== "true") continue;
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value: choice ?? value }));
  }
  return form;
}

/** What each form held before its draft was put back.
 * @type {WeakMap<HTMLFormElement, [Control, string][]>} */
const overwritten = new WeakMap();

/**
 * Puts a draft into a form. Text whose control the form no longer has is shown above it.
 * @param {HTMLFormElement} form
 * @param {Draft} draft
 */
export function restoreDraft(form, draft) {
  const controls = new Map(controlsOf(form).map((control) => [nameOf(control), control]));
  /** @type {[Control, string][]} */
  const fresh = [...controls.values()].map((control) => [control, valueOf(control)]);
  const orphaned = [];
  let differs = false;
  for (const field of draft) {
    const typed = Object.entries(field).filter(([name, { value, began }]) => value !== began && !name.includes("="));
    if (typed.some(([name]) => !controls.has(name))) {
      orphaned.push(...typed.map(([, { value }]) => value));
      continue;
    }
    for (const [name, { value }] of Object.entries(field)) {
      const control = controls.get(name);
      if (!control || valueOf(control) === value) continue;
      const isShown = control.type !== "hidden";
      // On a slow network, typing can begin before this script has arrived.
      if (isShown && valueOf(control) !== renderedValueOf(control)) continue;
      setValue(control, value);
      differs ||= isShown;
    }
  }
  const notice = form.querySelector(".restored");
  if (!notice || (!differs && orphaned.length === 0)) return;
  overwritten.set(form, fresh);
  notice.removeAttribute("hidden");
  notice.querySelector(".words")?.replaceChildren(orphaned.join("\n\n"));
}

/**
 * The form whose answer is being drawn. Its draft must not be put into that answer.
 * @type {Set<string>}
 */
export const sending = new Set();

/** @param {Element | null} root */
function restoreAll(root) {
  for (const form of root?.querySelectorAll("form") ?? []) {
    // A form that the server sent back already holds what was typed, and now stands on the versions that it shows.
    if (form.classList.contains("returned")) keepDraft(form);
    else if (!sending.has(actionOf(form))) restoreDraft(form, draftOf(actionOf(form)));
  }
}

document.addEventListener("input", (event) => {
  const { form } = /** @type {Control} */ (event.target);
  if (form?.getAttribute("method") === "post") keepDraft(form);
});

document.addEventListener("click", (event) => {
  const form = /** @type {Element} */ (event.target).closest(".discard")?.closest("form");
  if (!form) return;
  for (const [control, value] of overwritten.get(form) ?? []) setValue(control, value);
  dropDraft(actionOf(form));
  form.querySelector(".restored")?.setAttribute("hidden", "");
  controlsOf(form)
    .find((control) => control.type !== "hidden")
    ?.focus();
});

document.addEventListener("submit", (event) => {
  if (/** @type {Element} */ (event.target).id === "sign-out") sessionStorage.clear();
});

document.addEventListener("afterpatch", (event) => {
  const selector = /** @type {CustomEvent<string>} */ (event).detail;
  if (selector === "#dialog-body" || selector === "#content") restoreAll(document.querySelector(selector));
});
document.addEventListener("arrived", () => restoreAll(document.body));
restoreAll(document.body);
