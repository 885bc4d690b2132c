// The chat box on an agent's public page, which loads no other script. It says what it has, and is sent what is new.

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
/** Stands for a message until the conversation has it. A screen reader hears only the real one. */
const unsent = Object.assign(document.createElement("li"), { className: "chat-message own words pending", ariaHidden: "true" });
/** What is on its way to the server, and so still a draft. */
let sending = "";

const shownMessages = () => /** @type {HTMLElement[]} */ ([...list.querySelectorAll("[data-seq]")]);

/** @param {Response} response */
const pageOf = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

/**
 * Takes the messages that are new or erased, so that a screen reader hears only those. It drops any that the page no longer has,
 * since it would not hear of their erasure.
 * @param {HTMLElement} fresh
 */
function updateMessages(fresh) {
  unsent.remove();
  for (const shown of shownMessages()) {
    const now = fresh.ownerDocument.getElementById(shown.id);
    if (fresh.dataset.channel !== list.dataset.channel || Number(shown.dataset.seq) < Number(fresh.dataset.oldest)) shown.remove();
    else if (now?.hasAttribute("data-erased") && !shown.hasAttribute("data-erased")) shown.replaceWith(now);
  }
  list.append(...[...fresh.children].filter((message) => !document.getElementById(message.id)));
}

/** @param {Document} page */
function update(page) {
  const fresh = /** @type {HTMLElement | null} */ (page.querySelector(".chat-log > ol"));
  const state = page.querySelector(".chat-state");
  const shown = chat.querySelector(".chat-state");
  if (!fresh || !state || !shown) return;
  updateMessages(fresh);
  Object.assign(list.dataset, fresh.dataset);
  shown.className = state.className;
  if (shown.textContent !== state.textContent) shown.replaceChildren(...state.childNodes);
}

/** @param {AbortSignal} signal */
function askForNews(signal) {
  const erased = shownMessages().flatMap(({ dataset }) => ("erased" in dataset ? [dataset.seq] : []));
  const headers = { "Meshdeck-Has": [list.dataset.channel, list.dataset.newest, ...erased].join(" ") };
  // After a send it does not wait, since a repeat brings nothing new.
  const after = unsent.isConnected ? 0 : list.dataset.newest;
  return fetch(`${chat.dataset.page}?after=${after}`, { signal, headers });
}

/** Waits for replies while there is a conversation and the page is in view. */
async function listen() {
  listening.abort();
  listening = new AbortController();
  const { signal } = listening;
  while (list.dataset.newest && !sending && !document.hidden && !signal.aborted) {
    const before = list.innerHTML;
    let gap = RETRY_MS;
    try {
      const response = await askForNews(signal);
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

const draft = () => [sending, box.value].filter(Boolean).join("\n");

function keepDraft() {
  try {
    sessionStorage.setItem(draftKey, draft());
  } catch {
    // A browser that stores nothing loses the draft with a reload.
  }
}

/** @returns {Promise<string>} Why it was not sent, if it was not. */
async function send() {
  const body = new FormData(form);
  sending = box.value;
  unsent.textContent = sending;
  box.value = "";
  unsent.classList.add("pending");
  list.append(unsent);
  list.parentElement?.scrollTo({ top: 0 });
  const response = await fetch(form.action, { method: "POST", body, redirect: "manual" });
  // Only a send whose outcome is unknown keeps its id.
  if (response.status < 500) clientID.value = crypto.getRandomValues(new Uint32Array(4)).join("-");
  // A send that is taken redirects.
  if (response.type !== "opaqueredirect") {
    const page = await pageOf(response);
    update(page);
    return problemOn(page) || UNANSWERED;
  }
  refusal.replaceChildren();
  unsent.classList.remove("pending");
  list.dataset.newest ||= "0";
  return "";
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.hasAttribute("aria-busy") || box.value.trim() === "") return;
  form.setAttribute("aria-busy", "true");
  listening.abort();
  const problem = await send().catch(() => UNANSWERED);
  if (problem) {
    unsent.remove();
    box.value = draft();
    showProblem(problem);
  }
  sending = "";
  keepDraft();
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
