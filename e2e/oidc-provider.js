// A company's provider, for the client whose redirect URI is the argument. It prints its issuer.
// It asks for no password. A login is "subject email group,group"; an email that starts with "?" is unverified.
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;
const people = new Map();

const provider = new Provider(issuer, {
  clients: [{ client_id: "meshdeck", client_secret: "sample secret+/", redirect_uris: [process.argv[2]] }],
  claims: { email: ["email", "email_verified"], profile: ["groups"] },
  cookies: { keys: ["sample"] },
  pkce: { required: () => true },
  // Its own pages load a font from elsewhere.
  features: { devInteractions: { enabled: false } },
  renderError: (ctx, out) => void (ctx.body = out),
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...people.get(sub) }) }),
});
const protocol = provider.callback();

server.on("request", async (request, response) => {
  const url = new URL(request.url, issuer);
  if (!url.pathname.startsWith("/interaction/")) return protocol(request, response);
  const { params, session, prompt } = await provider.interactionDetails(request, response);
  let accountId = session?.accountId;
  if (prompt.name === "login") {
    if (url.searchParams.has("cancel")) return provider.interactionFinished(request, response, { error: "access_denied" });
    if (!url.searchParams.has("login")) {
      response.setHeader("Content-Type", "text/html");
      return response.end(`<form><label>Who <input name="login"></label><button>Enter</button></form>`);
    }
    const [sub, email, groups] = url.searchParams.get("login").split(" ");
    people.set((accountId = sub), { email: email.replace("?", ""), email_verified: !email.startsWith("?"), groups: groups?.split(",") });
  }
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
});
console.log(issuer);
