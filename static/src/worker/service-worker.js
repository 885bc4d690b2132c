// Shows alerts while no page is open. It handles no request and stores nothing, so it slows no page and keeps nothing private.
import { INBOX, closeSettled, readDevice, saveSubscription, setBadge, subscribe } from "../push.js";

/**
 * Its Go twin is PushAlert, in api/messaging/alerts.go.
 * @typedef {{title?: string, body?: string, url?: string, tag?: string, open?: number, urgent?: boolean}} Alert
 */

/** A page that is frozen, or that has no script, never answers. */
const ANSWER_MS = 400;

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

/**
 * An address of this site, or else the inbox's.
 * @param {string | undefined} address
 */
function localURL(address) {
  try {
    const url = new URL(address ?? INBOX, location.origin);
    if (url.origin === location.origin && url.protocol === location.protocol) return url;
  } catch {
    // It is no address.
  }
  return new URL(INBOX, location.origin);
}

/**
 * @param {PushMessageData | null} data
 * @returns {Alert}
 */
function readAlert(data) {
  try {
    return data?.json() ?? {};
  } catch {
    return {};
  }
}

/**
 * Every push is shown, even one that cannot be read: a browser ends a subscription whose pushes show nothing.
 * @param {Alert} alert
 */
async function show({ title = "Something needs you", body, url, tag = "inbox", open, urgent }) {
  const { href, pathname } = localURL(url);
  // TypeScript does not know renotify, without which news of the same item would make no sound.
  const options = {
    body,
    tag,
    renotify: true,
    requireInteraction: urgent,
    icon: "/static/icon-192.png",
    badge: "/static/badge.png",
    data: { href, path: pathname },
  };
  await worker.registration.showNotification(title, options);
  if (open !== undefined) await setBadge(open);
  const others = (await worker.registration.getNotifications()).filter((shown) => shown.tag !== tag);
  await closeSettled(others).catch(() => {});
}

/**
 * Asks a page whether it shows an address already, and if not whether it can be left without losing anything.
 * @param {WindowClient} page
 * @param {string} href
 * @returns {Promise<"there" | "free" | "in use">}
 */
function askAbout(page, href) {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = ({ data }) => resolve(data);
    setTimeout(() => resolve("in use"), ANSWER_MS);
    page.postMessage({ href }, [port2]);
  });
}

/**
 * Shows an address in the window that has it, or else in one that is free, or else in a new one.
 * @param {URL} url
 */
async function bringUp({ href }) {
  const pages = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  const answers = await Promise.all(pages.map((page) => askAbout(page, href)));
  const there = pages[answers.indexOf("there")];
  if (there) return there.focus();
  const free = pages[answers.indexOf("free")];
  if (!free) return worker.clients.openWindow(href);
  free.postMessage({ href });
  return free.focus();
}

/** The browser has dropped its subscription. If the server no longer lists this device, its next page knows whether it should. */
async function renew() {
  const device = await readDevice();
  const subscription = await subscribe(worker.registration, device.key);
  if (device.subscription) await saveSubscription(subscription, device.subscription);
}

worker.addEventListener("install", () => worker.skipWaiting());
worker.addEventListener("push", (event) => event.waitUntil(show(readAlert(event.data))));
worker.addEventListener("pushsubscriptionchange", (event) => event.waitUntil(renew()));
worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(bringUp(localURL(event.notification.data?.href)));
});
