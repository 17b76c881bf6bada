// Hand-written clients: no checks, no events, no errors, and context that goes stale.
import { eachRecord, outputOf, rpc, send, start } from "../support.mjs";

const userLine = (content) => ({ type: "user", client_composed: true, message: { role: "user", content } });
const resultIn = (child) =>
  child.before(new Promise((resolve) => eachRecord(child.stdout, (r) => r.type === "result" && resolve(r.result))));

/** Does `prepare` ahead of need: the first call pays for it, and each call starts the next one's. */
export function ahead(prepare, use) {
  let next = prepare();
  return {
    async run(prompt) {
      const answer = use(await next, prompt);
      // Not at once, which would compete with the prompt on its way to the model.
      next = new Promise((resolve) => setTimeout(resolve, 50)).then(prepare);
      return answer;
    },
    unused: () => next,
  };
}

export function claudeAhead(launch) {
  const all = [];
  const prepare = () => all[all.push(start(launch)) - 1];
  const { run, unused } = ahead(prepare, (child, prompt) => {
    child.stdin.end(`${JSON.stringify(userLine(prompt))}\n`);
    return resultIn(child);
  });
  return { run, close: () => unused().then(() => Promise.all(all.map((child) => child.stop()))) };
}

/** One Claude Code process for each run, from its start to its exit. */
export const claudeOnce = (launchFor) => ({
  async run(prompt) {
    const launch = launchFor(prompt);
    const input = launch.args.includes("--input-format") ? `${JSON.stringify(userLine(prompt))}\n` : "";
    return JSON.parse((await outputOf(launch, input)).trim().split("\n").at(-1)).result;
  },
});

export const bareLoop = (command) => ({
  run(prompt) {
    const child = start({ command });
    send(child, userLine(prompt));
    return resultIn(child);
  },
});

async function codexClient(launch) {
  const child = start(launch);
  const turns = new Map();
  const call = rpc(child, ({ method, params }) => {
    const turn = turns.get(params?.threadId);
    if (method === "item/completed" && params.item.type === "agentMessage") turn.text = params.item.text;
    if (method === "turn/completed") turn.resolve(turn.text);
  });
  await call("initialize", { clientInfo: { name: "bench", version: "1" }, capabilities: { experimentalApi: true } });
  send(child, { method: "initialized" });
  const prepare = () => call("thread/start", { ...launch.params.session, cwd: launch.cwd });
  async function use({ thread }, prompt) {
    const turn = Promise.withResolvers();
    turns.set(thread.id, turn);
    await call("turn/start", { threadId: thread.id, input: [{ type: "text", text: prompt }] });
    return child.before(turn.promise);
  }
  return { prepare, use, stop: child.stop };
}

async function oneAhead(client) {
  const { prepare, use, stop } = await client;
  const { run, unused } = ahead(prepare, use);
  return { run, close: () => unused().finally(stop) };
}

export const codexAhead = (launch) => oneAhead(codexClient(launch));

export async function codexShared(launch) {
  const { prepare, use, stop } = await codexClient(launch);
  return { run: async (prompt) => use(await prepare(), prompt), close: stop };
}

async function acpClient(launch) {
  const child = start(launch);
  let text = "";
  const call = rpc(child, ({ params }) => {
    if (params?.update?.sessionUpdate === "agent_message_chunk") text += params.update.content.text;
  });
  await call("initialize", { protocolVersion: 1, clientCapabilities: {} });
  const prepare = () => call("session/new", { cwd: launch.cwd, mcpServers: [] });
  async function use({ sessionId }, prompt) {
    text = "";
    await call("session/prompt", { sessionId, prompt: [{ type: "text", text: prompt }] });
    return text;
  }
  return { prepare, use, stop: child.stop };
}

export const acpAhead = (launch) => oneAhead(acpClient(launch));

export const acpOnce = (launch) => ({
  async run(prompt) {
    const { prepare, use, stop } = await acpClient(launch);
    return use(await prepare(), prompt).finally(stop);
  },
});
