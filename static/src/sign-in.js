// The sign-in pages' only script. It has the browser make or use a passkey, and sends the answer with the page's form.
import "./copy.js";

/** @type {Record<string, string>} */
const PROBLEMS = {
  NotAllowedError: "No passkey was used: it was cancelled or timed out, or this device has none for this site.",
  InvalidStateError: "This device has a passkey for your account already.",
};

/**
 * @param {HTMLElement} button
 * @param {string} [login] A newcomer's handle, which the server did not know when it wrote the options.
 */
function askBrowser(button, login) {
  const options = JSON.parse(button.dataset.options ?? "");
  if (button.dataset.method === "get") {
    return navigator.credentials.get({ publicKey: PublicKeyCredential.parseRequestOptionsFromJSON(options) });
  }
  if (login) options.user.name = options.user.displayName = login.trim().toLowerCase().replace(/^@/, "");
  return navigator.credentials.create({ publicKey: PublicKeyCredential.parseCreationOptionsFromJSON(options) });
}

/**
 * @param {HTMLFormElement} form
 * @param {unknown} error
 */
function showProblem(form, error) {
  const note = document.createElement("p");
  note.className = "notice tone-danger";
  note.textContent = (error instanceof Error && PROBLEMS[error.name]) || "This browser cannot use a passkey here.";
  form.querySelector(".refusal")?.replaceChildren(note);
}

/** @param {HTMLButtonElement} button */
async function usePasskey(button) {
  const form = /** @type {HTMLFormElement} */ (button.form);
  const login = /** @type {HTMLInputElement | null} */ (form.elements.namedItem("login"));
  if (form.hasAttribute("aria-busy") || (button.dataset.method === "create" && login?.reportValidity() === false)) return;
  form.setAttribute("aria-busy", "true");
  try {
    const answer = document.createElement("input");
    Object.assign(answer, { type: "hidden", name: "passkey", value: JSON.stringify(await askBrowser(button, login?.value)) });
    form.append(answer);
    // Unlike a click on its button, this does not ask for the password too.
    form.submit();
    answer.remove();
  } catch (error) {
    showProblem(form, error);
    form.removeAttribute("aria-busy");
  }
}

for (const hidden of document.querySelectorAll(".needs-script")) hidden.classList.remove("needs-script");

const button = document.querySelector("button.passkey");
if (button instanceof HTMLButtonElement) {
  button.addEventListener("click", () => usePasskey(button));
  // Enter in a form that has no password means the passkey.
  button.form?.addEventListener("submit", (event) => {
    if (button.form?.elements.namedItem("password")) return;
    event.preventDefault();
    usePasskey(button);
  });
  addEventListener("pageshow", () => button.form?.removeAttribute("aria-busy"));
}
