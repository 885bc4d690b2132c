// The one file that knows which Datastar this is. The browser's is 1.0.0-beta.11 and the
// server's SDK speaks version 1, so its events are applied here.
//
// Datastar's actions are called directly and no expression in the page is ever evaluated,
// which is why the content security policy needs no 'unsafe-eval'.
import { GET, POST } from "@starfederation/datastar/plugins";
// Its own plugin for merging cannot be told to pass over an element.
import { Idiomorph } from "../../node_modules/@starfederation/datastar/dist/vendored/idiomorph.esm.js";
import { addOlderItems, applyChange, claims, isSameItem, remember, toDraw } from "./regions.js";

/**
 * What the server says besides HTML. Its Go twin is in web/patch.go.
 * @typedef {object} Signals
 * @property {"live" | "stale" | "signed-out"} [state]
 * @property {string} [problem] An act failed, and its form is unchanged.
 * @property {boolean} [done] An act succeeded.
 * @property {boolean} [close] Close the dialog.
 * @property {string} [navigate]
 * @property {number} [sent] The number of the message that was sent.
 * @property {string} [page] The page at that address.
 *
 * @typedef {{type: string, elId: string, argsRaw: Record<string, string>}} ServerEvent
 */

const EVENT = "datastar-sse";

// Datastar reads only these parts of its context.
const context = { signals: { JSON: () => "{}" } };

/** Each open request. A stream's changes build on `has`, whatever other answers do to the page meanwhile.
 * @type {Map<string, {listener: (signals: Signals) => void, has: Map<string, string[]>, caughtUp?: boolean}>} */
const open = new Map();
let requests = 0;

/**
 * @param {string} name
 * @param {any} detail
 */
export const emit = (name, detail) => document.dispatchEvent(new CustomEvent(name, { detail }));

/** Each region's newest patch. A browser that falls behind skips the older ones, or it would never catch up.
 * @type {Map<string, string | string[]>} */
const waiting = new Map();

/** Applies the patches that have arrived. */
export function draw() {
  for (const [selector, patch] of waiting) {
    waiting.delete(selector);
    const target = document.querySelector(selector);
    if (!target) continue;
    emit("beforepatch", selector);
    const template = document.createElement("template");
    template.innerHTML = typeof patch === "string" ? patch : toDraw(target, patch);
    const fresh = template.content.removeChild(/** @type {Element} */ (template.content.firstElementChild));
    const beforeNodeMorphed = (/** @type {Node} */ shown, /** @type {Node} */ next) => !isSameItem(shown, next);
    addOlderItems(target, fresh);
    Idiomorph.morph(target, fresh, { callbacks: { beforeNodeMorphed } });
    remember();
    emit("afterpatch", selector);
  }
}

/**
 * @param {string} selector
 * @param {string | string[]} patch HTML, or a region's pieces.
 */
function drawSoon(selector, patch) {
  if (!waiting.size) setTimeout(draw);
  waiting.delete(selector);
  waiting.set(selector, patch);
}

document.addEventListener(EVENT, (event) => {
  const { type, elId, argsRaw } = /** @type {CustomEvent<ServerEvent>} */ (event).detail;
  const from = open.get(elId);
  if (!from) return;
  if (type === "datastar-patch-signals") {
    draw();
    const signals = JSON.parse(argsRaw.signals);
    from.listener(signals);
    if (signals.state !== "live" || from.caughtUp) return;
    from.caughtUp = true;
    emit("caughtup", null);
  } else if (type === "datastar-patch-elements") {
    drawSoon(argsRaw.selector, argsRaw.elements);
  } else if (type === "datastar-change") {
    for (const [id, change] of Object.entries(argsRaw)) drawSoon(`#${id}`, applyChange(from.has, id, JSON.parse(change)));
  }
});

/**
 * Makes a request, applies its patches, and resolves when it ends for any reason. It never retries.
 * @param {string} url
 * @param {{form?: HTMLFormElement, headers?: Record<string, string>, abort?: AbortSignal, resume?: boolean}} options
 * A form is posted. A stream that resumes says what the page has, and is sent only what differs. "caughtup" follows that.
 * @param {(signals: Signals) => void} listener
 */
export async function request(url, { form, resume, headers, abort }, listener) {
  const id = `request-${++requests}`;
  const has = new Map(resume ? remember() : []);
  open.set(id, { listener, has });
  abort?.addEventListener("abort", () => open.delete(id));
  const el = { id, closest: () => form };
  try {
    await (form ? POST : GET).fn(/** @type {any} */ ({ ...context, el, plugin: GET }), url, {
      abort,
      headers: resume ? { ...headers, "Meshdeck-Has": claims(has) } : { ...headers },
      contentType: form ? "form" : "json",
      openWhenHidden: true,
      retryMaxCount: 0,
    });
  } catch {
    // The listener's silence tells the caller.
  } finally {
    draw();
    open.delete(id);
  }
}
