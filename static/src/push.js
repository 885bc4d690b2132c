// What the pages and the service worker both do about alerts. The server's side is web/device.go.

/**
 * @typedef {{level: string, hide_text: boolean}} Options What a device is alerted to.
 *
 * @typedef {object} Device What the server knows of this browser.
 * @property {string} sign_in It changes with each sign-in.
 * @property {string} key The server's, in base64url.
 * @property {Options} [subscription] It is missing while alerts are off.
 */

export const INBOX = "/me/inbox";
const DEVICE = "/push/device";

/**
 * Gets, or with fields posts. It fails with a sentence for the person.
 * @param {string} path
 * @param {Record<string, string>} [fields]
 */
async function ask(path, fields) {
  const posted = fields && { method: "POST", body: new URLSearchParams(fields) };
  const response = await fetch(path, { ...posted, redirect: "manual" }).catch(() => undefined);
  if (response?.type === "opaqueredirect" || response?.status === 401) throw new Error("Your sign-in has ended. Sign in again.");
  const answer = await response?.json().catch(() => undefined);
  if (!response?.ok || !answer) throw new Error(answer?.problem ?? "Meshdeck did not answer. Try again in a moment.");
  return answer;
}

/** @returns {Promise<Device>} */
export const readDevice = () => ask(DEVICE);

/** @param {string} key */
export const decodeKey = (key) => Uint8Array.from(atob(key.replaceAll("-", "+").replaceAll("_", "/")), (char) => char.charCodeAt(0));

/**
 * @param {ServiceWorkerRegistration} registration
 * @param {string} key
 */
export const subscribe = (registration, key) =>
  registration.pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: decodeKey(key) });

/**
 * Has the server send this browser's alerts to a subscription.
 * @param {PushSubscription} subscription
 * @param {Options} [options]
 * @returns {Promise<Device>}
 */
export function saveSubscription(subscription, options) {
  const chosen = options && { level: options.level, hide_text: String(options.hide_text) };
  return ask(DEVICE, { endpoint: subscription.endpoint, ...subscription.toJSON().keys, ...chosen });
}

/** @param {number} count */
export async function setBadge(count) {
  // Not every system has a badge, and some refuse one.
  await navigator.setAppBadge?.(count).catch(() => {});
}

/**
 * Closes those of some notifications whose items no longer need the person.
 * @param {Notification[]} notifications
 */
export async function closeSettled(notifications) {
  const ofInbox = notifications.filter(({ tag, data }) => tag !== "test" && data?.path.startsWith(INBOX));
  if (ofInbox.length === 0) return;
  /** @type {{paths: string[], more?: boolean}} */
  const open = await ask("/push/inbox");
  for (const notification of ofInbox) {
    if (!open.more && !open.paths.includes(notification.data.path)) notification.close();
  }
}
