// Keeps what was typed into a form for as long as the tab is open, across a reload or a new sign-in.

/** @typedef {Record<string, string>} Draft */

/**
 * Forms at one path share a draft whatever their query, unless a fragment tells them apart.
 * @param {string} action
 */
function keyOf(action) {
  const { pathname, hash } = new URL(action, location.href);
  return `draft ${document.body.dataset.account} ${pathname}${hash}`;
}

/** @param {string} action */
export function forgetDraft(action) {
  sessionStorage.removeItem(keyOf(action));
}

/**
 * @param {HTMLFormElement} form
 * @returns {Draft}
 */
const draftOf = (form) => JSON.parse(sessionStorage.getItem(keyOf(form.action)) ?? "{}");

/**
 * @param {HTMLFormElement} form
 * @param {string} name
 */
const controlOf = (form, name) => /** @type {HTMLInputElement | RadioNodeList | null} */ (form.elements.namedItem(name));

/**
 * A field's name, and those of the hidden fields that say what it was typed over.
 * @param {string} name
 */
const withOrigin = (name) => [name, `was.${name}`, `base.${name}`, `held.${name}`];

document.addEventListener("input", (event) => {
  const { form, name, type, value, defaultValue } = /** @type {HTMLInputElement} */ (event.target);
  if (form?.getAttribute("method") !== "post" || type === "password" || type === "checkbox") return;
  const draft = draftOf(form);
  // A draft keeps the version that it was typed against, so that saving it later cannot undo a newer edit unseen.
  for (const kept of [...Object.keys(draft), ...withOrigin(name), "version"]) {
    const control = controlOf(form, kept);
    if (control) draft[kept] = control.value;
  }
  // An edit that was undone is no draft, and must not hide a newer value later.
  if (type !== "radio" && value === defaultValue && !form.classList.contains("returned")) {
    for (const undone of withOrigin(name)) delete draft[undone];
  }
  if (Object.keys(draft).every((kept) => kept === "version")) forgetDraft(form.action);
  else sessionStorage.setItem(keyOf(form.action), JSON.stringify(draft));
});

/** @param {Element} root */
function restore(root) {
  for (const form of root.querySelectorAll("form")) {
    // A form that the server sent back already holds what was typed.
    if (form.classList.contains("returned")) continue;
    for (const [name, value] of Object.entries(draftOf(form))) {
      const control = controlOf(form, name);
      if (!control || control.value === value) continue;
      control.value = value;
      form.querySelector(".restored")?.removeAttribute("hidden");
    }
  }
}

document.addEventListener("click", (event) => {
  const button = /** @type {Element} */ (event.target).closest(".cancel, .discard");
  const form = button?.closest("form");
  if (form) forgetDraft(form.action);
  if (button?.matches(".discard")) location.reload();
});

document.addEventListener("submit", (event) => {
  if (/** @type {Element} */ (event.target).id === "sign-out") sessionStorage.clear();
});

restore(document.body);
document.addEventListener("afterpatch", (event) => {
  const body = document.getElementById("dialog-body");
  if (body && /** @type {CustomEvent<string>} */ (event).detail === "#dialog-body") restore(body);
});
