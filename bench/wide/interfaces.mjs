// Does a task through each interface. `node(args)` describes a measured process, `reins(args)` one of the command.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { eachRecord, firstLine, outputOf, rpc, scratch, send, start } from "../support.mjs";
import { answerOf, perform } from "./task.mjs";

const inProgram =
  (through) =>
  async ({ node, task, agent, apiKey }) => {
    const input = JSON.stringify({ through, task, options: { agent, apiKey } });
    return JSON.parse(await outputOf(node([join(import.meta.dirname, "program.mjs")]), input));
  };

function command({ reins, task, agent }) {
  const json = async (args, input) => JSON.parse(await outputOf(reins([...args, "--json"]), input));
  async function lastAnswerEvent(prompt) {
    const printed = await outputOf(reins(["run", agent, "--events"]), prompt);
    return JSON.parse(printed.slice(printed.lastIndexOf('{"type":"message"')).split("\n")[0]).text;
  }
  const client = {
    run: task.events ? lastAnswerEvent : async (prompt) => answerOf(await json(["run", agent], prompt)),
    history: (sessionRef) => json(["history", agent, sessionRef]),
    conversations: () => json(["history", agent]),
    agents: () => json(["agents"]),
  };
  return perform(client, task);
}

async function serve({ reins, task, agent }) {
  const child = start(reins(["serve"]));
  const waiting = new Map();
  eachRecord(child.stdout, (frame) => frame.type !== "event" && waiting.get(frame.id)?.(frame));
  async function call(tool, params) {
    const id = waiting.size + 1;
    send(child, { type: "call", id, tool, params });
    const { output, error } = await child.before(new Promise((resolve) => waiting.set(id, resolve)));
    if (error) throw new Error(error);
    return output;
  }
  async function run(prompt) {
    const where = task.inSessions ? { session: randomUUID() } : { agent };
    if (task.inSessions) await call("sessions", { action: "open", agent, ...where });
    return answerOf(await call("run", { ...where, prompt }));
  }
  const history = (sessionRef) => call("history", { agent, sessionRef });
  const client = { run, history, conversations: history, agents: () => call("agents", { versions: true }) };
  return perform(client, task).finally(() => child.stdin.end() && child.ended);
}

async function mcp({ reins, task, agent }) {
  const child = start(reins(["mcp"]));
  const call = rpc(child);
  const clientInfo = { name: "bench", version: "1" };
  await call("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
  send(child, { jsonrpc: "2.0", method: "notifications/initialized" });
  async function run(prompt) {
    const result = await call("tools/call", { name: "contained_run", arguments: { agent, prompt } });
    return answerOf(result.structuredContent ?? result.content[0]);
  }
  return perform({ run }, task).finally(() => child.stdin.end() && child.ended);
}

async function ui({ reins, task, agent }) {
  const child = start(reins(["ui", "--port", "0"]));
  const link = new URL(await firstLine(child));
  async function ask(path, body) {
    const headers = { authorization: `Bearer ${link.searchParams.get("token")}` };
    const response = await fetch(`${link.origin}/api${path}`, {
      headers,
      ...(body && { method: "POST", body: JSON.stringify(body) }),
    });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }
  async function logOf(thread) {
    const pages = [];
    for (let from = 0, more = true; more; ) {
      const page = await ask(`/threads/${thread.id}?from=${from}`);
      pages.push(page.entries);
      [from, more] = [from + page.entries.length, page.more];
    }
    return pages.flat();
  }
  const client = {
    async run(prompt) {
      const log = await logOf(await ask("/chat", { prompt, settings: { agent } }));
      return (
        log.at(-1).error?.message ??
        log
          .findLast(({ type }) => type === "message")
          .text.split(" ")
          .at(-1)
      );
    },
    history: async (sessionRef) =>
      (await logOf(await ask("/resume", { agent, sessionRef }))).filter(
        ({ type }) => type === "start" || type === "message",
      ),
    conversations: () => ask(`/agents/${agent}/conversations`),
  };
  return child.before(perform(client, task)).finally(child.stop);
}

async function batch({ reins, task, agent }, flags = ["--concurrency", String(task.atOnce)]) {
  const jobs = Array.from({ length: task.count }, (_, id) => `${JSON.stringify({ id, agent, prompt: task.prompt })}\n`);
  const folder = scratch({ jobs: jobs.join("") });
  await outputOf(reins(["batch", join(folder, "jobs"), "--out", join(folder, "results"), ...flags]));
  const lines = readFileSync(join(folder, "results"), "utf8").trim().split("\n");
  return lines.map((line) => answerOf(JSON.parse(line)));
}

const REDIS_PORT = "16379";

async function worker(setup) {
  const args = ["--port", REDIS_PORT, "--bind", "127.0.0.1", "--save", ""];
  const redis = start({ command: "redis-server", args, cwd: scratch() });
  await redis.before(new Promise((resolve) => redis.stdout.on("data", (said) => said.includes("Ready") && resolve())));
  const flags = ["--redis", `redis://127.0.0.1:${REDIS_PORT}`];
  const child = start(setup.reins(["worker", ...flags, "--concurrency", String(setup.task.atOnce)]));
  child.stdout.resume();
  return child.before(batch(setup, flags)).finally(() => child.stop().finally(redis.stop));
}

export const INTERFACES = {
  library: inProgram("library"),
  command,
  serve,
  mcp,
  ui,
  "ai-sdk": inProgram("ai-sdk"),
  batch,
  worker,
};
