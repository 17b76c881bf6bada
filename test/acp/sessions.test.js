import { join } from "node:path";
import { expect, test } from "vitest";
import { png } from "../support/contract-rig.js";
import { processesWith, scratch } from "../support/index.js";
import { acme } from "./acme.js";
import { select, steps } from "./support.js";

const recall = steps({ recall: true });
const changes = (agent) =>
  agent.received("session/set_config_option").map(({ configId, value }) => `${configId}=${value}`);
const configOptions = [select("llm", ["small", "large"], "model"), select("depth", ["low", "high"], "thought_level")];

test.for([
  ["session/load", { loadSession: true }],
  ["session/resume", { loadSession: true, sessionCapabilities: { resume: {} } }],
])("%s brings the history back without showing it", async ([method, capabilities]) => {
  const { reins, agent, eventsOf } = await acme({ capabilities });
  const { sessionRef } = await reins.run({ prompt: "heron " });
  expect(await reins.run({ prompt: `egret${recall}`, resume: sessionRef })).toMatchObject({
    text: "heron egret",
    sessionRef,
  });
  expect(eventsOf("message").map(({ text }) => text)).toEqual(["pong", "heron egret"]);
  expect(agent.received(method)).toHaveLength(1);
  expect((await reins.run({ prompt: "hi", resume: "unknown" })).error.kind).toBe("session-not-found");
});

test("a fork has the history and leaves the original alone", async () => {
  const capabilities = { loadSession: true, sessionCapabilities: { fork: {} } };
  const { reins } = await acme({ capabilities }, { options: { fork: {} } });
  const { sessionRef } = await reins.run({ prompt: "one " });
  const fork = await reins.run({ prompt: `two${recall}`, resume: sessionRef, fork: true });
  expect(fork.text).toBe("one two");
  expect(fork.sessionRef).not.toBe(sessionRef);
  expect((await reins.run({ prompt: recall, resume: sessionRef })).text).toBe("one ");
});

test("images and MCP servers are sent, or fail the run where the agent lacks them", async () => {
  const images = [join(scratch({ "a.png": png() }), "a.png")];
  const mcp = {
    local: { command: "tool", env: { A: "1" } },
    far: { url: "http://127.0.0.1/mcp", headers: { B: "2" } },
  };
  const able = await acme();
  expect((await able.reins.run({ prompt: "hi", images, mcp })).status).toBe("completed");
  const image = { type: "image", mimeType: "image/png", data: png().toString("base64") };
  expect(able.agent.received("session/prompt")[0].prompt).toEqual([{ type: "text", text: "hi" }, image]);
  expect(able.agent.received("session/new")[0].mcpServers).toEqual([
    { name: "local", command: "tool", args: [], env: [{ name: "A", value: "1" }] },
    { name: "far", type: "http", url: mcp.far.url, headers: [{ name: "B", value: "2" }] },
  ]);

  const { reins, agent } = await acme({ capabilities: {} });
  for (const [options, words] of [
    [{ images }, "no images"],
    [{ mcp }, "no http MCP server"],
    [{ resume: "a" }, "cannot resume"],
  ])
    expect((await reins.run({ prompt: "hi", ...options })).error.message).toContain(words);
  expect(agent.received("session/prompt")).toEqual([]);
});

test("model and effort change between turns, are checked, and go back", async () => {
  const { reins, agent, eventsOf } = await acme({ configOptions }, { effort: { max: { turn: { effort: "max" } } } });
  const session = await reins.session();
  const runWith = (...choice) => session.setModel(...choice).then(() => session.run({ prompt: "hi" }));
  await runWith("large", "high");
  await runWith("large", "high");
  await runWith("default");
  expect(changes(agent)).toEqual(["llm=large", "depth=high", "llm=small", "depth=low"]);
  expect(eventsOf("session.started").map(({ model }) => model)).toEqual(["large", "large", "small"]);
  const kind = "invalid-model";
  expect((await runWith("huge")).error).toEqual({ kind, message: expect.stringContaining("offers: small, large") });
  expect((await runWith("small", "max")).error).toEqual({
    kind,
    message: expect.stringContaining("offers: low, high"),
  });
  expect([agent.received("session/new").length, agent.received("session/prompt").length]).toEqual([1, 3]);
});

test("an agent without config options gets session/set_model", async () => {
  const models = { currentModelId: "small", availableModels: [{ modelId: "small" }, { modelId: "large" }] };
  const strict = await acme({ models });
  expect((await strict.reins.run({ prompt: "hi", model: "new" })).error.kind).toBe("invalid-model");
  const { reins, agent } = await acme({ models }, { turn: { effort: "default" } });
  expect((await reins.run({ prompt: "hi", model: "large" })).status).toBe("completed");
  expect(agent.received("session/set_model")).toMatchObject([{ modelId: "large" }]);
});

test("a list takes the first value that is offered, and an ignored model fails", async () => {
  const { reins, agent } = await acme(
    { configOptions, ignores: ["large"] },
    { turn: { config: { depth: ["deep", "high"] } } },
  );
  await reins.run({ prompt: "hi" });
  expect(changes(agent)).toEqual(["depth=high"]);
  expect((await reins.run({ prompt: "hi", model: "large" })).error.message).toContain('stays at "small"');
});

test("sessions share a process and hear only their own turn", async () => {
  const { reins, agent } = await acme({}, { plugin: { steer: "_test/steer" } });
  const [first, second] = [await reins.session(), await reins.session()];
  const waiting = first.run({ prompt: steps({ say: "one" }, { wait: "steer" }, { say: "!" }) });
  await expect.poll(() => agent.received("session/prompt"), { timeout: 20_000 }).toHaveLength(1);
  expect((await second.run({ prompt: steps({ say: "two" }) })).text).toBe("two");
  const resume = agent.received("session/prompt")[0].sessionId;
  const joining = await reins.start({ prompt: steps({ say: "three" }), resume });
  await first.steer("Go on.");
  expect([(await waiting).text, (await joining.done()).text]).toEqual(["one!", "three"]);
  expect(agent.starts()).toHaveLength(1);
});

test.for([
  ["answers cancelled", {}, { result: { stopReason: "cancelled" } }, 1],
  ["answers with an error", {}, { error: { code: -32603, message: "aborted" } }, 1],
  ["never answers", { leavesCommand: true }, { wait: "steer" }, 2],
])("a cancel ends the command and the session goes on, when the agent %s", async ([, profile, last, starts]) => {
  const { reins, agent } = await acme(profile);
  const session = await reins.session({ killGraceMs: last.wait ? 200 : 20_000 });
  const seconds = `600.${Math.random().toString().slice(2)}`;
  const call = { update: { sessionUpdate: "tool_call", toolCallId: "a", title: "sleep", status: "in_progress" } };
  const run = await session.start({
    prompt: `heron${steps(call, { run: ["sleep", seconds], wait: "cancel" }, last)}`,
  });
  for await (const { type } of run.events) if (type === "tool.call") break;
  await expect.poll(() => processesWith(seconds), { timeout: 20_000 }).toHaveLength(1);
  run.cancel();
  expect((await run.done()).status).toBe("cancelled");
  await expect.poll(() => processesWith(seconds), { timeout: 20_000 }).toEqual([]);
  expect((await session.run({ prompt: recall })).text).toBe("heron");
  expect(agent.starts()).toHaveLength(starts);
});

test("an agent that demands a login fails as auth", async () => {
  expect((await (await acme({ needsLogin: true })).reins.run({ prompt: "hi" })).error.kind).toBe("auth");
});

test("a conversation that was opened ahead and never used is deleted, and no other", async () => {
  const capabilities = { loadSession: true, sessionCapabilities: { close: {}, delete: {} } };
  const { reins, agent } = await acme({ capabilities }, { warm: { conversation: [] } });
  const kept = await (await reins.session()).run({ prompt: "hi" });
  await reins.warm();
  await reins.close();
  expect(agent.received("session/delete")).toEqual([{ sessionId: expect.not.stringContaining(kept.sessionRef) }]);
});

test("a process that cannot close sessions is replaced before they pile up", async () => {
  const startsOf = async (capabilities) => {
    const { reins, agent } = await acme({ capabilities });
    await reins.warm();
    for (let count = 0; count < 55; count++) await reins.run({ prompt: "hi" });
    return agent.starts().length;
  };
  expect(await startsOf({ sessionCapabilities: { close: {} } })).toBe(1);
  expect(await startsOf({})).toBeGreaterThan(1);
});

test("an agent that wants `authenticate` gets it only with the method that its spec names", async () => {
  const statusWith = async (plugin) => (await acme({ needsLogin: true }, { plugin })).reins.run({ prompt: "hi" });
  expect((await statusWith({ authenticate: "stored-key" })).status).toBe("completed");
  expect((await statusWith({})).error.kind).toBe("auth");
});

test("a resume that fails for another reason is not called an unknown session", async () => {
  const { reins } = await acme({ errors: { "session/load": { code: -32603, message: "database is locked" } } });
  expect((await reins.run({ prompt: "hi", resume: "s1" })).error).toEqual({
    kind: "unknown",
    message: "database is locked",
  });
});

test("the agent is told that notices are welcome, and gets an MCP command as an absolute path", async () => {
  const { reins, agent } = await acme();
  await reins.run({ prompt: "hi", mcp: { a: { command: "sh" } } });
  expect(agent.received("initialize")[0].clientCapabilities.session).toEqual({ notices: {} });
  expect(agent.received("session/new")[0].mcpServers[0].command).toMatch(/^\/.*\/sh$/);
});

test("an agent that reports usage is taken under a budget, and counted", async () => {
  const usage = { inputTokens: 120, outputTokens: 7, totalTokens: 127 };
  const { reins } = await acme({ usage }, {}, { budget: { tokens: 100 } });
  expect((await reins.run({ prompt: "hi" })).status).toBe("completed");
  await expect(reins.run({ prompt: "hi" })).rejects.toMatchObject({ code: "budget-exceeded" });
});
