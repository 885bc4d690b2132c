// Meshdeck's plugin for OpenCode. `meshdeck connect` writes this file, and `meshdeck disconnect` removes it.
import { execFile } from "node:child_process";

const program = "PROGRAM";
const headless = process.argv.slice(2).includes("run");
// A hook gives up far sooner by itself.
const hookTimeout = 10_000;
const reportedEvents = /^(session\.(created|deleted)|permission\.(asked|replied)|question\.(asked|replied|rejected))$/;

/**
 * @typedef {{refusal?: string, stopped?: boolean, nudge?: string, stamp?: Record<string, string>, permission?: object}} Reply
 * @typedef {{agent?: string, model?: {providerID: string, modelID: string}, variant?: string}} Choices
 * @typedef {{id: string, parentID?: string}} SessionInfo
 * @typedef {{id?: string, requestID?: string, permission?: string, tool?: {callID: string}}} Prompt
 * @typedef {{type: string, properties: Prompt & {sessionID?: string, info?: SessionInfo, status?: {type: string}}}} BusEvent
 * @typedef {{tool: string, sessionID: string, callID: string}} ToolCall
 * @typedef {{type: "text", text: string}} Text
 *
 * @typedef {object} Client
 * @property {{
 *   get(request: {path: {id: string}}): Promise<{data?: SessionInfo}>,
 *   abort(request: {path: {id: string}}): Promise<unknown>,
 *   promptAsync(request: {path: {id: string}, body: Choices & {parts: Text[]}}): Promise<unknown>,
 * }} session
 * @property {{post(request: {url: string, path: {id: string}, body: object}): Promise<unknown>}} _client
 *
 * @typedef {object} Session One that its person began. A sub-agent shares its parent's.
 * @property {string} id
 * @property {Promise<unknown>} reports Keeps its events in order.
 * @property {Choices} [choices] Those of its last prompt. A wake keeps them, so that it never leaves plan mode.
 * @property {boolean} [busy]
 * @property {boolean} [listening]
 * @property {boolean} [toldOfStop] Whether a call of this turn was refused because the session is stopped.
 */

/**
 * Runs a hook. Any failure is an empty reply.
 * @param {"hook" | "listen"} mode
 * @param {object} input
 * @param {{timeout?: number, signal?: AbortSignal}} options
 * @returns {Promise<Reply>}
 */
function run(mode, input, options) {
  return new Promise((resolve) => {
    const { stdin } = execFile(program, ["plugin", mode, "opencode"], options, (error, stdout) => resolve(error ? "" : stdout));
    stdin.on("error", () => {});
    stdin.end(JSON.stringify(input));
  })
    .then(JSON.parse)
    .catch(() => ({}));
}

/** @param {{client: Client, directory: string}} context */
export async function Meshdeck({ client, directory }) {
  /** @type {Map<string, Promise<Session>>} */
  const sessions = new Map();
  const disposal = new AbortController();
  /**
   * The calls under way, by session and call, since a prompt does not hold its call's arguments. Null is an id that two calls have.
   * @type {Map<string, Map<string, {tool_name: string, tool_input: object} | null>>}
   */
  const calls = new Map();
  /** @type {Map<string, {from: string, hook: AbortController}>} The permission prompts that are open. */
  const prompts = new Map();

  /**
   * @param {string} id
   * @param {SessionInfo} [info]
   * @returns {Promise<Session>}
   */
  function sessionOf(id, info) {
    const session = sessions.get(id) ?? lookUp(id, info);
    sessions.set(id, session);
    return session;
  }

  /** @type {typeof sessionOf} */
  async function lookUp(id, info) {
    info ??= (await client.session.get({ path: { id } }).catch(() => undefined))?.data;
    return info?.parentID ? sessionOf(info.parentID) : { id, reports: Promise.resolve() };
  }

  /**
   * @param {Session} session
   * @param {string} from The session itself, or a sub-agent.
   * @param {string} event
   */
  function describe(session, from, event) {
    return { hook_event_name: event, session_id: session.id, agent_id: from === session.id ? "" : from, cwd: directory, headless };
  }

  /**
   * @param {Session} session
   * @param {Reply} reply
   */
  async function wake({ id, choices }, { nudge }) {
    if (!nudge) return;
    await client.session.promptAsync({ path: { id }, body: { ...choices, parts: [{ type: "text", text: nudge }] } }).catch(() => {});
  }

  /** @param {Session} session */
  async function listen(session) {
    if (session.listening || !session.choices || headless) return;
    session.listening = true;
    const reply = await run("listen", describe(session, session.id, "listen"), { signal: disposal.signal });
    session.listening = false;
    await wake(session, reply);
  }

  /**
   * @param {Session} session
   * @param {string} from
   * @param {string} event
   */
  function report(session, from, event) {
    session.reports = session.reports.then(async () => {
      await wake(session, await run("hook", describe(session, from, event), { timeout: hookTimeout }));
      if (event === "session.busy" || event === "session.idle") void listen(session);
    });
  }

  /**
   * Waits for an answer from the inbox, until the terminal has one.
   * @param {string} from
   * @param {Prompt} prompt
   */
  async function decide(from, { id, permission, tool }) {
    const call = tool && calls.get(from)?.get(tool.callID);
    if (!id || !call) return;
    const hook = new AbortController();
    prompts.set(id, { from, hook });
    const session = await sessionOf(from);
    const input = { ...describe(session, from, "permission.asked"), ...call, permission };
    const reply = await run("listen", input, { signal: hook.signal });
    prompts.delete(id);
    if (!reply.permission) return;
    // The client's own method for this cannot pass on a reason.
    await client._client.post({ url: "/permission/{id}/reply", path: { id }, body: reply.permission });
  }

  /**
   * @param {string} from
   * @param {BusEvent} event
   */
  function followPrompts(from, { type, properties }) {
    if (type === "permission.asked") decide(from, properties).catch(() => {});
    if (type === "permission.replied") prompts.get(properties.requestID ?? "")?.hook.abort();
    if (type !== "session.deleted" && properties.status?.type !== "idle") return;
    calls.delete(from);
    for (const prompt of prompts.values()) if (prompt.from === from) prompt.hook.abort();
  }

  return {
    /** @param {{mcp?: Record<string, object>}} config */
    async config(config) {
      config.mcp = { ...config.mcp, meshdeck: { type: "local", command: [program, "plugin", "mcp", "opencode"] } };
    },

    /** @param {{event: BusEvent}} input */
    async event({ event: { type, properties } }) {
      const id = properties.sessionID;
      if (!id || !(type === "session.status" || reportedEvents.test(type))) return;
      followPrompts(id, { type, properties });
      const session = await sessionOf(id, properties.info);
      if (type !== "session.status") return report(session, id, type);
      const busy = properties.status?.type !== "idle";
      if (id !== session.id || busy === session.busy) return;
      session.busy = busy;
      report(session, id, busy ? "session.busy" : "session.idle");
    },

    /**
     * @param {Choices & {sessionID: string}} input
     * @param {{message: Choices}} output
     */
    async "chat.message"({ sessionID, variant }, { message: { agent, model } }) {
      const session = await sessionOf(sessionID);
      if (sessionID !== session.id) return;
      session.toldOfStop = false;
      session.choices = { agent, variant, model: model && { providerID: model.providerID, modelID: model.modelID } };
      if (session.busy) void listen(session);
    },

    /**
     * @param {ToolCall} call
     * @param {{args: object}} output
     */
    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      const running = calls.get(sessionID) ?? new Map();
      calls.set(sessionID, running.set(callID, running.has(callID) ? null : { tool_name: tool, tool_input: args }));
      const session = await sessionOf(sessionID);
      const input = describe(session, sessionID, "tool.execute.before");
      const { refusal, stopped, stamp } = await run("hook", { ...input, tool_name: tool, tool_input: args }, { timeout: hookTimeout });
      // An abort shows no reason, so it is for a model that has been given the reason and tries again.
      if (stopped && session.toldOfStop) client.session.abort({ path: { id: session.id } }).catch(() => {});
      session.toldOfStop = stopped;
      if (refusal) throw new Error(refusal);
      if (stamp) Object.assign(args, stamp);
    },

    /**
     * @param {ToolCall} call
     * @param {{output?: string, content?: Text[]} | undefined} result An MCP tool's has content, and any other's has output.
     */
    async "tool.execute.after"({ sessionID, callID }, result) {
      if (calls.get(sessionID)?.get(callID)) calls.get(sessionID)?.delete(callID);
      const session = await sessionOf(sessionID);
      // A call that was interrupted ends after its turn.
      if (!result || !session.busy) return;
      const { nudge } = await run("hook", describe(session, sessionID, "tool.execute.after"), { timeout: hookTimeout });
      if (!nudge) return;
      if (result.content) result.content.push({ type: "text", text: nudge });
      else result.output = `${result.output ?? ""}\n\n${nudge}`;
    },

    // The sessions end with this process, and not here: OpenCode also disposes of a plugin to load it again.
    async dispose() {
      disposal.abort();
      for (const { hook } of prompts.values()) hook.abort();
    },
  };
}
