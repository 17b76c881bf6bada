// An ACP agent on the official SDK. Its profile comes from a file, and each prompt brings its steps: see support.js.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { agent, ndJsonStream, RequestError } from "@agentclientprotocol/sdk/unstable";

const [folder, ...args] = process.argv.slice(2);
const profile = JSON.parse(readFileSync(join(folder, "profile.json"), "utf8"));
const log = (entry) => appendFileSync(join(folder, "log"), `${JSON.stringify({ ...entry, pid: process.pid })}\n`);
const storeOf = (sessionId) => join(folder, `session-${encodeURIComponent(sessionId)}`);
const raise = ({ code, message, data }) => Promise.reject(new RequestError(code, message, data));
const chunk = (text) => ({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
const OPTIONS = ["allow_always", "allow_once", "reject_always", "reject_once"].map((kind) => ({
  kind,
  optionId: kind,
  name: kind,
}));
const sessions = new Map();
let isSignedIn = !profile.needsLogin;

function open(sessionId, history = "") {
  if (!isSignedIn) throw RequestError.authRequired();
  appendFileSync(storeOf(sessionId), history);
  const { modes, models, configOptions } = structuredClone(profile);
  sessions.set(sessionId, { configOptions });
  return { sessionId, modes, models, configOptions };
}

function stored(sessionId) {
  if (!existsSync(storeOf(sessionId))) throw RequestError.internalError({ details: "no such conversation" });
  return readFileSync(storeOf(sessionId), "utf8");
}

async function act(step, sessionId, client) {
  const session = sessions.get(sessionId);
  const update = (update) => client.notify("session/update", { sessionId, update });
  const ask = (method, params) =>
    client.request(method, { sessionId, ...params }).then(
      (result) => log({ answered: method, result }),
      ({ code }) => log({ answered: method, code }),
    );
  if (step.say) await update(chunk(step.say.repeat(step.times ?? 1)));
  if (step.recall) await update(chunk(stored(sessionId)));
  if (step.update) await update(step.update);
  if (step.notify) await client.notify(step.notify, step.params);
  if (step.request) await ask(step.request, step.params);
  if (step.ask) await ask("session/request_permission", { toolCall: step.ask, options: step.options ?? OPTIONS });
  if (step.print) await new Promise((done) => process.stdout.write(step.print.repeat(step.times ?? 1), done));
  if (step.run) session.command = spawn(step.run[0], step.run.slice(1), { stdio: "ignore" });
  if (step.wait) await once(session.events, step.wait);
  if (step.exit !== undefined) process.exit(step.exit);
  return step.error ? raise(step.error) : step.result;
}

async function prompt({ sessionId, prompt }, client) {
  const session = sessions.get(sessionId);
  const text = prompt.map((block) => block.text ?? "").join("");
  const [, words = text, steps] = /^(.*?)<<steps (.*)>>/s.exec(text) ?? [];
  appendFileSync(storeOf(sessionId), words);
  session.events = new EventTarget();
  for (const step of steps ? JSON.parse(steps) : [{ say: "pong" }]) {
    const result = await act(step, sessionId, client);
    if (result) return result;
  }
  return { stopReason: "end_turn", usage: profile.usage };
}

const signal = (sessionId, name) => sessions.get(sessionId)?.events?.dispatchEvent(new Event(name));

const methods = {
  initialize: () => ({ protocolVersion: profile.protocolVersion ?? 1, agentCapabilities: profile.capabilities }),
  "session/new": () => open(randomUUID()),
  "session/resume": ({ sessionId }) => open(sessionId, stored(sessionId).slice(0, 0)),
  "session/fork": ({ sessionId }) => open(randomUUID(), stored(sessionId)),
  async "session/load"({ sessionId }, client) {
    await client.notify("session/update", { sessionId, update: chunk(`replayed ${stored(sessionId)}`) });
    return { ...open(sessionId), sessionId: undefined };
  },
  "session/set_config_option"({ sessionId, configId, value }) {
    const { configOptions } = sessions.get(sessionId);
    if (!profile.ignores?.includes(value)) configOptions.find(({ id }) => id === configId).currentValue = value;
    return { configOptions };
  },
  async "session/set_mode"({ sessionId, modeId }, client) {
    const currentModeId = profile.ignores?.includes(modeId) ? profile.modes.currentModeId : modeId;
    await client.notify("session/update", {
      sessionId,
      update: { sessionUpdate: "current_mode_update", currentModeId },
    });
  },
  "session/prompt": prompt,
  "_test/steer": ({ sessionId }) => void signal(sessionId, "steer"),
};

if (args.includes("--version") || args.includes("--help")) console.log(profile.help ?? "1.0.0");
else {
  log({ args, env: process.env });
  if (profile.banner) console.log(profile.banner);
  agent()
    .onRequest("*", async ({ method, params, client }) => {
      if (method === "authenticate") {
        isSignedIn = params.methodId === "stored-key";
        return {};
      }
      log({ method, params });
      return (
        (await (profile.errors?.[method] ? raise(profile.errors[method]) : methods[method]?.(params, client))) ?? {}
      );
    })
    .onNotification("*", ({ method, params }) => {
      log({ method, params });
      if (!profile.leavesCommand) sessions.get(params.sessionId)?.command?.kill();
      signal(params.sessionId, "cancel");
    })
    .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
}
