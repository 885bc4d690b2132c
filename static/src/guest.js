// The chat box on an agent's public page, which loads no other script. Each request answers the whole page, and this takes what is new.

const UNANSWERED = "This may not have been sent. Sending it again cannot double it.";
const SHORTEST_GAP_MS = 1000;
const RETRY_MS = 5000;

const chat = /** @type {HTMLElement} */ (document.getElementById("chat"));
const list = /** @type {HTMLElement} */ (chat.querySelector("ol"));
const form = /** @type {HTMLFormElement} */ (chat.querySelector(":scope > form"));
const box = /** @type {HTMLTextAreaElement} */ (form.elements.namedItem("text"));
const clientID = /** @type {HTMLInputElement} */ (form.elements.namedItem("client_id"));
const refusal = /** @type {HTMLElement} */ (form.querySelector(".refusal"));
const draftKey = `draft:${form.getAttribute("action")}`;

let listening = new AbortController();

/** @param {Response} response */
const pageOf = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

/**
 * Takes the messages that are new or erased, so that a screen reader hears only those. It drops any that the page no longer has,
 * since it would not hear of their erasure.
 * @param {HTMLElement} fresh
 */
function updateMessages(fresh) {
  for (const shown of [...list.children]) {
    const now = fresh.ownerDocument.getElementById(shown.id);
    if (!now) shown.remove();
    else if (now.hasAttribute("data-erased") && !shown.hasAttribute("data-erased")) shown.replaceWith(now);
  }
  list.append(...[...fresh.children].filter((message) => !document.getElementById(message.id)));
}

/** @param {Document} page */
function update(page) {
  const fresh = /** @type {HTMLElement | null} */ (page.querySelector("#chat ol"));
  const state = page.querySelector(".chat-state");
  const shown = chat.querySelector(".chat-state");
  if (!fresh || !state || !shown) return;
  updateMessages(fresh);
  Object.assign(list.dataset, fresh.dataset);
  shown.className = state.className;
  if (shown.textContent !== state.textContent) shown.replaceChildren(...state.childNodes);
}

/** Waits for replies while there is a conversation and the page is in view. */
async function listen() {
  listening.abort();
  const { signal } = (listening = new AbortController());
  while (list.dataset.newest && !document.hidden && !signal.aborted) {
    const before = list.innerHTML;
    let gap = RETRY_MS;
    try {
      const response = await fetch(`${chat.dataset.page}?after=${list.dataset.newest}`, { signal });
      if (response.ok) {
        update(await pageOf(response));
        gap = list.innerHTML === before ? SHORTEST_GAP_MS : 0;
      }
    } catch {
      // It is tried again after the gap.
    }
    await new Promise((resolve) => setTimeout(resolve, gap));
  }
}

/** @param {string} text */
function showProblem(text) {
  const note = Object.assign(document.createElement("p"), { className: "notice tone-danger", textContent: text });
  refusal.replaceChildren(note);
}

/** @param {Document} page The agent's with a refusal in its form, or an error's. */
const problemOn = (page) => (page.querySelector(".refusal") ?? page.querySelector(".lede"))?.textContent?.trim();

function keepDraft() {
  try {
    sessionStorage.setItem(draftKey, box.value);
  } catch {
    // A browser that stores nothing loses the draft with a reload.
  }
}

async function send() {
  const text = box.value;
  const response = await fetch(form.action, { method: "POST", body: new FormData(form) });
  const page = await pageOf(response);
  update(page);
  // Only a send whose outcome is unknown keeps its id.
  if (response.redirected || response.status < 500) clientID.value = crypto.getRandomValues(new Uint32Array(4)).join("-");
  // A send that is taken redirects, whatever then becomes of the page.
  if (!response.redirected) return showProblem(problemOn(page) || UNANSWERED);
  refusal.replaceChildren();
  if (box.value.startsWith(text)) box.value = box.value.slice(text.length);
  keepDraft();
  list.parentElement?.scrollTo({ top: 0 });
  // If the page that followed did not load, listening fetches it.
  list.dataset.newest ||= "0";
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.hasAttribute("aria-busy") || box.value.trim() === "") return;
  form.setAttribute("aria-busy", "true");
  listening.abort();
  await send().catch(() => showProblem(UNANSWERED));
  form.removeAttribute("aria-busy");
  box.focus();
  listen();
});

// On a phone Enter is the only way to begin a new line.
box.addEventListener("keydown", (event) => {
  const confirmsInput = event.isComposing || event.keyCode === 229;
  if (event.key !== "Enter" || event.shiftKey || confirmsInput || matchMedia("(pointer: coarse)").matches) return;
  event.preventDefault();
  form.requestSubmit();
});

box.addEventListener("input", keepDraft);
document.addEventListener("visibilitychange", listen);
listen();
try {
  box.value ||= sessionStorage.getItem(draftKey) ?? "";
} catch {
  // There is no draft where nothing is stored.
}
