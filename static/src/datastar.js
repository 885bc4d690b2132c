// The one file that knows which Datastar this is. The browser's is 1.0.0-beta.11 and the
// server's SDK speaks version 1, so events are renamed here.
//
// Datastar's actions are called directly and no expression in the page is ever evaluated,
// which is why the content security policy needs no 'unsafe-eval'.
import { GET, MergeFragments, POST } from "@starfederation/datastar/plugins";

/**
 * What the server says besides HTML. Its Go twin is in web/patch.go.
 * @typedef {object} Signals
 * @property {"live" | "stale" | "signed-out"} [state]
 * @property {string} [problem] An act failed, and its form is unchanged.
 * @property {boolean} [done] An act succeeded.
 * @property {boolean} [close] Close the dialog.
 * @property {string} [navigate]
 * @property {string} [page] The page at that address.
 *
 * @typedef {{type: string, elId: string, argsRaw: Record<string, string>}} ServerEvent
 */

const EVENT = "datastar-sse";

// Datastar reads only these parts of its context.
const context = { removals: new Map(), signals: { JSON: () => "{}" } };
MergeFragments.onGlobalInit?.(/** @type {any} */ (context));

/** @type {Map<string, (signals: Signals) => void>} */
const listeners = new Map();
let requests = 0;

/**
 * @param {string} name
 * @param {any} detail
 */
export const emit = (name, detail) => document.dispatchEvent(new CustomEvent(name, { detail }));

/** Each region's newest patch. A browser that falls behind skips the older ones, or it would never catch up.
 * @type {Map<string, string>} */
const waiting = new Map();

/** Applies the patches that have arrived. */
export function draw() {
  for (const [selector, fragments] of waiting) {
    waiting.delete(selector);
    if (!document.querySelector(selector)) continue;
    emit("beforepatch", selector);
    emit(EVENT, { type: "datastar-merge-fragments", argsRaw: { fragments, selector } });
    emit("afterpatch", selector);
  }
}

document.addEventListener(EVENT, (event) => {
  const { type, elId, argsRaw } = /** @type {CustomEvent<ServerEvent>} */ (event).detail;
  if (type === "datastar-patch-signals") {
    draw();
    listeners.get(elId)?.(JSON.parse(argsRaw.signals));
  } else if (type === "datastar-patch-elements") {
    if (!waiting.size) setTimeout(draw);
    waiting.delete(argsRaw.selector);
    waiting.set(argsRaw.selector, argsRaw.elements);
  }
});

/**
 * Makes a request, applies its patches, and resolves when it ends for any reason. It never retries.
 * @param {string} url
 * @param {{form?: HTMLFormElement, headers?: Record<string, string>, abort?: AbortSignal}} options A form is posted.
 * @param {(signals: Signals) => void} listener
 */
export async function request(url, { form, ...options }, listener) {
  const id = `request-${++requests}`;
  listeners.set(id, listener);
  const el = { id, closest: () => form };
  try {
    await (form ? POST : GET).fn(/** @type {any} */ ({ ...context, el, plugin: GET }), url, {
      ...options,
      contentType: form ? "form" : "json",
      openWhenHidden: true,
      retryMaxCount: 0,
    });
  } catch {
    // The listener's silence tells the caller.
  } finally {
    draw();
    listeners.delete(id);
  }
}
