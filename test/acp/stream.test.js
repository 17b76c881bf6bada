import fc from "fast-check";
import { expect, test } from "vitest";
import { acme } from "./acme.js";
import { steps } from "./support.js";

const call = (toolCallId, fields) => ({ update: { sessionUpdate: "tool_call", toolCallId, ...fields } });
const change = (toolCallId, fields) => ({ update: { sessionUpdate: "tool_call_update", toolCallId, ...fields } });
const content = (text) => [{ type: "content", content: { type: "text", text } }];
const usage = { inputTokens: 120, cachedReadTokens: 20, outputTokens: 7, thoughtTokens: 2, totalTokens: 127 };

test("standard updates become events with no rule in the spec", async () => {
  const { reins, events } = await acme({ usage });
  const result = await reins.run({
    prompt: steps(
      { update: { sessionUpdate: "agent_thought_chunk", content: { type: "text", text: "hm" } } },
      { say: "Looking." },
      call("a", { title: "read", kind: "read", status: "pending", rawInput: {} }),
      change("a", { title: "a.txt", status: "in_progress", rawInput: { file: "a.txt" } }),
      change("a", { status: "completed", content: content("heron") }),
      call("b", { title: "Delete b", kind: "delete", status: "in_progress", locations: [{ path: "/b" }] }),
      change("b", { status: "failed", rawOutput: { error: "busy" } }),
      { update: { sessionUpdate: "usage_update", used: 9, size: 99, cost: { amount: 0.5, currency: "USD" } } },
      { update: { sessionUpdate: "from_the_future" } },
      { update: { sessionUpdate: "plan", entries: [{ content: "Look", priority: "high", status: "in_progress" }] } },
      { say: "A " },
      { say: "heron." },
    ),
  });
  expect(result).toMatchObject({ status: "completed", text: "A heron.", transport: "acp" });
  expect(result.usage).toEqual({
    ...{ inputTokens: 120, cachedInputTokens: 20, outputTokens: 7, reasoningTokens: 2 },
    ...{ totalTokens: 127, costUsd: 0.5 },
  });
  expect(events.filter(({ type }) => type !== "usage")).toEqual([
    { type: "session.started", sessionRef: result.sessionRef },
    { type: "reasoning", text: "hm", delta: true },
    { type: "message", text: "Looking.", delta: true },
    { type: "tool.call", id: "a", name: "read", kind: "read", input: { file: "a.txt" } },
    { type: "tool.result", id: "a", output: "heron", isError: false },
    {
      type: "tool.call",
      id: "b",
      name: "Delete b",
      kind: "edit",
      input: { title: "Delete b", path: "/b" },
      paths: ["/b"],
    },
    { type: "tool.result", id: "b", output: '{"error":"busy"}', isError: true },
    { type: "plan", steps: [{ text: "Look", status: "in-progress" }] },
    { type: "message", text: "A ", delta: true },
    { type: "message", text: "heron.", delta: true },
    { type: "session.ended", status: "completed" },
  ]);
});

test("any text arrives whole", async () => {
  const { reins } = await acme();
  const session = await reins.session();
  const piece = fc.oneof(fc.string({ unit: "binary", minLength: 1 }), fc.constantFrom("\u2028", "\r\n", "\u0085"));
  const arrives = async (pieces) => {
    const { text } = await session.run({ prompt: steps({ say: "x" }, ...pieces.map((say) => ({ say }))) });
    expect(text).toBe(`x${pieces.join("")}`);
  };
  await fc.assert(fc.asyncProperty(fc.array(piece), arrives), { seed: 1, numRuns: 25 });
});

test("lines that are not the protocol's become notices, and malformed updates harm nothing", async () => {
  const { reins, eventsOf } = await acme({ banner: "\u001b[1mWelcome\u001b[0m" });
  const result = await reins.run({
    prompt: steps(
      { print: '\r\nnull\n{broken\n{"level":"info"}\r\n' },
      { notify: "session/update", params: { update: null } },
      call("a", { title: "odd", status: "completed", content: "text", locations: 3 }),
      call("b", { title: "odd", status: "completed", content: [null] }),
      { update: { sessionUpdate: "agent_message_chunk" } },
      { say: "fine" },
    ),
  });
  expect(result).toMatchObject({ status: "completed", text: "fine" });
  expect(eventsOf("notice").map(({ message }) => message)).toEqual(["Welcome", "{broken", '{"level":"info"}']);
});

test("a 30 MiB line arrives, one past 64 MiB fails clearly, and the next run works", async () => {
  const { reins } = await acme();
  const long = await reins.run({ prompt: steps({ say: "x", times: 30 * 2 ** 20 }) });
  expect(long.text.length).toBe(30 * 2 ** 20);
  const tooLong = await reins.run({ prompt: steps({ print: "x", times: 65 * 2 ** 20 }, { wait: "cancel" }) });
  expect(tooLong).toMatchObject({ status: "failed", error: { message: expect.stringContaining("64 MiB") } });
  expect((await reins.run({ prompt: "hi" })).text).toBe("pong");
});

test("only end_turn completes, and an error gets its kind from wherever the agent put the cause", async () => {
  const { reins } = await acme();
  const session = await reins.session();
  for (const [step, kind] of [
    [{ result: { stopReason: "max_tokens" } }, "output-limit"],
    [{ result: { stopReason: "refusal" } }, "content-filter"],
    ...["max_turn_requests", "cancelled", "new"].map((stopReason) => [{ result: { stopReason } }, "incomplete"]),
    [{ error: { code: -32000, message: "Sign in" } }, "auth"],
    [{ error: { code: 429, message: "Slow down" } }, "rate-limit"],
    [{ error: { code: -32603, message: "Internal error", data: { details: "401 nope" } } }, "auth"],
    [{ error: { code: -32603, message: "Internal error", data: "Overloaded" } }, "overloaded"],
    [{ error: { code: -32603, message: "Internal error" } }, "unknown"],
    [{ exit: 3 }, "crashed"],
  ]) {
    const result = await session.run({ prompt: steps({ say: "part" }, step) });
    expect(result, JSON.stringify(step)).toMatchObject({ status: "failed", text: "part", error: { kind } });
  }
});

test.for([
  ["conversation", undefined],
  ["opened", 40],
])("a total of the kind %s gives each turn its share", async ([counted, resumed]) => {
  const { reins } = await acme({}, { plugin: { usage: counted } });
  const session = await reins.session();
  const total = (inputTokens) => steps({ result: { stopReason: "end_turn", usage: { inputTokens, outputTokens: 7 } } });
  expect((await session.run({ prompt: total(100) })).usage.inputTokens).toBe(100);
  expect((await session.run({ prompt: total(250) })).usage.inputTokens).toBe(150);
  expect((await reins.run({ prompt: total(40), resume: session.sessionRef })).usage.inputTokens).toBe(resumed);
});

test("a spec adds a vendor's extensions", async () => {
  const { reins, agent, eventsOf } = await acme(
    {},
    {
      session: { params: { _meta: { folder: "{cwd}" } } },
      turn: { params: { _meta: { fast: true } } },
      plugin: {
        initialize: { clientCapabilities: { _meta: { picker: true } } },
        usage: false,
        answers: { "_acme/diagnostics": { items: [] } },
        tool: { name: "$._meta.tool", parentId: "$._meta.parent" },
        ignore: { "params.update._meta.subagent": true },
      },
      stream: {
        rules: [
          { when: { method: "_acme/status" }, emit: { type: "notice", message: "$.params.text" } },
          { when: { method: "session/prompt" }, emit: { type: "usage", inputTokens: "$.result._meta.input" } },
        ],
      },
    },
  );
  const result = await reins.run({
    prompt: steps(
      { notify: "_acme/status", params: { text: "busy" } },
      { request: "_acme/diagnostics" },
      { request: "fs/write_text_file", params: { path: "/x", content: "" } },
      call("a", { title: "Searching", status: "in_progress", _meta: { tool: "grep", parent: "p" } }),
      {
        update: { sessionUpdate: "agent_message_chunk", content: content("sub")[0].content, _meta: { subagent: true } },
      },
      { say: "done" },
      { result: { stopReason: "end_turn", usage, _meta: { input: 5 } } },
    ),
  });
  expect(result).toMatchObject({ text: "done", usage: { inputTokens: 5, totalTokens: 5 } });
  expect(eventsOf("notice")).toEqual([{ type: "notice", message: "busy" }]);
  expect(eventsOf("tool.call")).toMatchObject([{ name: "grep", parentId: "p" }]);
  expect(agent.answers()).toMatchObject([{ result: { items: [] } }, { code: -32601 }]);
  expect(agent.received("initialize")[0].clientCapabilities).toMatchObject({
    terminal: false,
    _meta: { picker: true },
  });
  expect(agent.received("session/new")[0]._meta.folder).toBe(agent.received("session/new")[0].cwd);
  expect(agent.received("session/prompt")[0]._meta).toEqual({ fast: true });
});

test("a rule can fail a turn that the agent calls complete", async () => {
  const rule = { when: { "result._meta.blocked": true }, emit: { type: "error", message: "Blocked." }, end: "aborted" };
  const { reins } = await acme({}, { stream: { rules: [rule] } });
  const { error } = await reins.run({
    prompt: steps({ result: { stopReason: "end_turn", _meta: { blocked: true } } }),
  });
  expect(error.message).toBe("Blocked.");
});

test("an error sent as text fails the turn, unless the agent goes on", async () => {
  const { reins, eventsOf } = await acme({}, { plugin: { noticeText: "^Info: ", errorText: "^Error: " } });
  const failed = await reins.run({ prompt: steps({ say: "Info: retrying" }, { say: "Error: Overloaded" }) });
  expect(failed).toMatchObject({ status: "failed", text: "", error: { kind: "overloaded" } });
  expect(eventsOf("notice")[0].message).toBe("Info: retrying");
  const recovered = await reins.run({ prompt: steps({ say: "Error: Overloaded" }, { say: "fine" }) });
  expect(recovered).toMatchObject({ status: "completed", text: "fine" });
});

test("a retry voids the text ahead of it, and one that leads nowhere fails the turn", async () => {
  const { reins, eventsOf } = await acme({}, { plugin: { retryText: "^Retry" } });
  const session = await reins.session();
  const retry = { update: { sessionUpdate: "agent_thought_chunk", content: { type: "text", text: "Retry 1" } } };
  const replied = { update: { sessionUpdate: "usage_update", used: 9, size: 99 } };
  const run = (...rest) => session.run({ prompt: steps({ say: "wh" }, retry, ...rest) });
  expect(await run({ say: "whole" }, replied)).toMatchObject({ status: "completed", text: "whole" });
  expect(eventsOf("notice")).toEqual([{ type: "notice", message: "Retry 1" }]);
  for (const last of [{ say: "wh" }, replied]) expect((await run(last)).error.kind).toBe("incomplete");
});

test("a subagent's unmarked text is not the answer", async () => {
  const prompt = steps(
    call("a", { title: "task", status: "in_progress" }),
    { say: "inner " },
    change("a", { status: "completed" }),
    { say: "outer" },
  );
  const textWith = async (plugin) => (await (await acme({}, { plugin })).reins.run({ prompt })).text;
  expect(await textWith({ subagents: { title: "task" } })).toBe("outer");
  expect(await textWith({})).toBe("inner outer");
});

test("a misspelt setting and another protocol version are named", async () => {
  await expect(acme({}, { session: { mod: "plan" } })).rejects.toThrow(/session\.mod: .*"mode"/);
  const newer = await acme({ protocolVersion: 2 });
  expect((await newer.reins.run({ prompt: "hi" })).error.message).toContain("version 2 of ACP");
});
