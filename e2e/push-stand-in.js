// Runs before each page, in place of the browser's own subscribing, which would call its maker's push service.
// The test sets window.ownSubscription first. The subscription and the badge are kept where the test can read them.
{
  const read = () => JSON.parse(localStorage.getItem("test subscription"));
  const subscriptionFor = (key) => ({
    endpoint: window.ownSubscription.endpoint,
    options: { applicationServerKey: new Uint8Array(key).buffer },
    toJSON: () => window.ownSubscription,
    unsubscribe: async () => localStorage.removeItem("test subscription"),
  });
  PushManager.prototype.getSubscription = async () => read() && subscriptionFor(read());
  PushManager.prototype.subscribe = async ({ applicationServerKey }) => {
    localStorage.setItem("test subscription", JSON.stringify([...applicationServerKey]));
    return subscriptionFor(read());
  };
  Navigator.prototype.setAppBadge = async (count) => localStorage.setItem("test badge", count);
}
