// Turns this device's alerts on, and keeps them working. The state is in <html data-push>, by which the stylesheet picks the words.
import { showProblem } from "./forms.js";
import { decodeKey, readDevice, saveSubscription, subscribe } from "./push.js";

/**
 * What this browser remembers while its alerts are on.
 * @typedef {{account?: string, signIn: string, key: string, endpoint: string, options?: import("./push.js").Options}} Remembered
 */

const REMEMBERED = "alerts on";
const NO_PUSH_SERVICE = "This browser could not reach its push service. It may be offline, in a private window, or set not to use one.";
/** Signing out waits no longer than this for the browser's push service. */
const SIGN_OUT_MS = 1000;

/** @returns {Remembered | null} */
const remembered = () => JSON.parse(localStorage.getItem(REMEMBERED) ?? "null");

/** Only a browser that has turned alerts on has a worker. */
export const findWorker = async () => navigator.serviceWorker?.getRegistration();

/** @param {string} state */
function showState(state) {
  document.documentElement.dataset.push = state;
}

/** Names what keeps this browser from having alerts, if anything does. */
function obstacle() {
  if (!isSecureContext) return "insecure";
  // Only an iPhone or an iPad has standalone, and there push is for apps on the Home Screen.
  if (!("PushManager" in window && "Notification" in window && "serviceWorker" in navigator)) {
    return "standalone" in navigator && !navigator.standalone ? "uninstalled" : "unsupported";
  }
  return Notification.permission === "denied" ? "blocked" : undefined;
}

/**
 * @param {import("./push.js").Device} device
 * @param {PushSubscription} subscription
 */
function remember({ sign_in: signIn, key, subscription: options }, { endpoint }) {
  localStorage.setItem(REMEMBERED, JSON.stringify({ account: document.body.dataset.account, signIn, key, endpoint, options }));
}

/** Takes away the notifications and the subscription. */
async function forget() {
  localStorage.removeItem(REMEMBERED);
  const registration = await findWorker();
  for (const notification of (await registration?.getNotifications()) ?? []) notification.close();
  await (await registration?.pushManager.getSubscription())?.unsubscribe();
}

/**
 * It never reuses a subscription, which may be for another key, or one that its push service has ended.
 * @param {string} key
 * @param {import("./push.js").Options} [options]
 */
async function subscribeAfresh(key, options) {
  await navigator.serviceWorker.register("/static/service-worker.js", { scope: "/" });
  const registration = await navigator.serviceWorker.ready;
  await (await registration.pushManager.getSubscription())?.unsubscribe();
  const subscription = await subscribe(registration, key).catch(() => Promise.reject(new Error(NO_PUSH_SERVICE)));
  remember(await saveSubscription(subscription, options), subscription);
}

/**
 * @param {PushSubscription} subscription
 * @param {string} key
 */
const isForKey = ({ options }, key) => String(new Uint8Array(options.applicationServerKey ?? [])) === String(decodeKey(key));

/** Compares this browser with what the server knows of it, and mends what it can with no tap. It returns the state. */
async function check() {
  // Whoever was signed in before must not go on being alerted here.
  if (remembered() && remembered()?.account !== document.body.dataset.account) await forget();
  const before = remembered();
  const inTheWay = obstacle();
  if (inTheWay) return inTheWay;
  if (!before || Notification.permission !== "granted") return "off";

  const device = await readDevice();
  const subscription = await (await findWorker())?.pushManager.getSubscription();
  const isUnchanged = before.signIn === device.sign_in && before.key === device.key && before.endpoint === subscription?.endpoint;
  if (!device.subscription && isUnchanged) {
    // It was turned off, here or from another device.
    await forget();
    return "off";
  }
  const options = device.subscription ?? before.options;
  if (!subscription || !isForKey(subscription, device.key)) {
    await subscribeAfresh(device.key, options);
  } else if (isUnchanged) {
    remember(device, subscription);
  } else {
    remember(await saveSubscription(subscription, options), subscription);
  }
  return "on";
}

/**
 * One change at a time, among all tabs.
 * @template T
 * @param {() => Promise<T>} work
 */
const inTurn = (work) => (navigator.locks ? navigator.locks.request(REMEMBERED, work) : work());

const refresh = () => inTurn(check).then(showState, () => showState("unknown"));

/** @param {HTMLFormElement} form */
async function turnOn(form) {
  if (form.hasAttribute("aria-busy")) return;
  form.setAttribute("aria-busy", "true");
  form.querySelector(".refusal")?.replaceChildren();
  try {
    // Safari asks only in answer to a tap, so nothing is awaited before this.
    const permission = await Notification.requestPermission();
    if (permission === "default") throw new Error("The browser's question went unanswered. Turn alerts on again, and choose Allow.");
    if (permission === "granted") await inTurn(async () => subscribeAfresh((await readDevice()).key, remembered()?.options));
    showState(permission === "granted" ? "on" : "blocked");
    document.getElementById("this-device")?.focus({ preventScroll: true });
  } catch (error) {
    showProblem(form, /** @type {Error} */ (error).message);
  }
  form.removeAttribute("aria-busy");
}

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.id === "turn-on-alerts") {
    event.preventDefault();
    turnOn(form);
  } else if (form.id === "sign-out" && remembered()) {
    event.preventDefault();
    const patience = new Promise((resolve) => setTimeout(resolve, SIGN_OUT_MS));
    // The sidebar may have been drawn again meanwhile.
    Promise.race([forget(), patience]).finally(() => document.forms.namedItem("sign-out")?.submit());
  }
});

// The list of devices changes with this one's settings.
document.addEventListener("afterpatch", (event) => {
  if (/** @type {CustomEvent<string>} */ (event).detail === "#devices") refresh();
});
// The person may be back from the browser's own settings.
document.addEventListener("caughtup", () => {
  if (document.getElementById("devices")) refresh();
});
refresh();
