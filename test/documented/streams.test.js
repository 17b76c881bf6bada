// Each record here is written from the vendor's documentation; none was seen on a real binary.
import { describe, expect, test } from "vitest";
import { checkout } from "../support/index.js";
import { open, replay, standIn } from "./support.js";

const failed = (kind) => ({ status: "failed", error: { kind } });

describe("agy", () => {
  const init = { event: "init", conversation_id: "c1", init: { cwd: "/p", tools: [] } };
  const step = (step_index, step_type, state, rest) => ({
    event: "step_update",
    step_update: { step_index, step_type, state, ...rest },
  });
  const usage = { input_tokens: 120, output_tokens: 7, thinking_tokens: 3, cache_read_tokens: 20 };
  const result = (rest) => ({ event: "result", result: { conversation_id: "c1", status: "SUCCESS", usage, ...rest } });

  test("text, tools with and without a start, usage", async () => {
    const records = [
      init,
      step(0, "user_input", "DONE", { text_delta: "echoed" }),
      step(1, "tool", "ACTIVE", { tool_name: "run_command", tool_info: { parameters: { CommandLine: "ls" } } }),
      step(1, "tool", "DONE", { tool_name: "run_command", tool_info: { output: "a.txt" } }),
      step(2, "tool", "ERROR", { tool_name: "view_file", tool_info: { error: { message: "no file" } } }),
      step(3, "error_message", "DONE"),
      step(4, "agent_response", "ACTIVE", { text_delta: "Hé" }),
      step(4, "agent_response", "DONE", { text_delta: "llo" }),
      result({ response: "Héllo" }),
    ];
    const done = await replay("agy", { records }, { prompt: "--x /y" });
    expect(done).toMatchObject({
      ...{ status: "completed", text: "Héllo", said: "Héllo", sessionRef: "c1" },
      usage: { inputTokens: 140, cachedInputTokens: 20, outputTokens: 7, reasoningTokens: 3 },
      calls: [
        { id: "1", kind: "execute", input: { CommandLine: "ls" } },
        { id: "2", kind: "read" },
      ],
      results: [
        { id: "1", output: "a.txt", isError: false },
        { id: "2", output: "no file", isError: true },
      ],
    });
    expect(JSON.parse(done.saw.input)).toEqual({ event: "user", message: { role: "user", content: "--x /y" } });
  });

  test("the model, a subagent, a failed command, an interrupted tool and the time limit", async () => {
    const records = [
      { ...init, init: { model: "flash" } },
      step(1, "subagent", "DONE", { tool_name: "invoke_subagent", subagent_info: { subagents: [] } }),
      step(2, "tool", "DONE", { tool_name: "run_command", tool_info: { output: "Command exited with code 1." } }),
      step(3, "tool", "CANCELED", { tool_name: "read_file" }),
      result({ status: "INTERRUPTED" }),
    ];
    const done = await replay("agy", { records }, { timeoutMs: 90_000 });
    expect(done).toMatchObject({ ...failed("incomplete"), model: "flash" });
    expect(done.calls.map(({ kind }) => kind)).toEqual(["other", "execute", "read"]);
    expect(done.results.map(({ isError }) => isError)).toEqual([false, true, true]);
    expect(done.saw.args.join(" ")).toContain("--print-timeout 90s");
  });

  test("a denial is reported, and a resumed run does not claim the conversation's usage", async () => {
    const records = [init, result({ response: "", denied_actions: [{ action: "command", display_name: "Run ls" }] })];
    const done = await replay("agy", { records }, { resume: "c1" });
    expect(done.denials).toMatchObject([{ name: "command", message: "Run ls" }]);
    expect([done.usage, done.saw.args.slice(-2)]).toEqual([{}, ["--conversation", "c1"]]);
  });

  test.for([
    ["auth", { stderr: "authentication required", exit: 1 }],
    ["rate-limit", { records: [init, result({ status: "ERROR", error: "quota exhausted" })], exit: 3 }],
    ["incomplete", { records: [init, result({ response: "Half", finished_reason: "print_timeout" })] }],
  ])("fails as %s", async ([kind, play]) => expect(await replay("agy", play)).toMatchObject(failed(kind)));
});

describe("aider", () => {
  const banner = [
    "Aider v0.86.2",
    "Main model: m with diff edit format",
    "Weak model: w",
    "Git repo: .git with 3 files",
  ];
  const properties = { prompt_tokens: 1234, completion_tokens: 30, cost: 0.01, total_cost: 0.5 };
  const file = { flag: "--analytics-log", record: { event: "message_send", properties } };

  test("the reply without the status lines, and exact usage", async () => {
    const reply = ["Héllo.", "", "Model: the class that holds state"];
    const tail = ["Tokens: 1.2k sent, 30 received. Cost: $0.01 message, $0.01 session.", "Applied edit to a b.txt"];
    const done = await replay("aider", {
      records: [...banner, "Repo-map: using 1024 tokens", ...reply, ...tail],
      file,
    });
    expect(done).toMatchObject({
      ...{ status: "completed", text: `${reply.join("\n")}\n` },
      usage: { inputTokens: 1234, outputTokens: 30, costUsd: 0.01 },
    });
  });

  test.for([
    ["auth", ["litellm.AuthenticationError: bad key", "The API provider is not able to authenticate you."]],
    [
      "rate-limit",
      ["litellm.RateLimitError: slow", "The API provider has rate limited you.", "Retrying in 0.2 seconds..."],
    ],
    ["incomplete", ["Half an answ"]],
  ])("fails as %s though it exits with 0", async ([kind, lines]) =>
    expect(await replay("aider", { records: [...banner, ...lines] })).toMatchObject(failed(kind)),
  );

  test.for([
    ["context-length", "Model gpt-x has hit a token limit!"],
    ["incomplete", "Only 3 reflections allowed, stopping."],
  ])("fails as %s though its log tells of an answer", async ([kind, line]) =>
    expect(await replay("aider", { records: [...banner, "Some words.", line], file })).toMatchObject(failed(kind)),
  );

  test("gets git only in a checkout", async () => {
    const reins = await open("aider", { command: standIn() });
    expect((await reins.dryRun()).args).toContain("--no-git");
    expect((await reins.dryRun({ cwd: checkout() })).args).not.toContain("--no-git");
  });
});

describe("amp", () => {
  const init = { type: "system", subtype: "init", session_id: "T-1" };
  const usage = { input_tokens: 90, output_tokens: 7, cache_read_input_tokens: 20, cache_creation_input_tokens: 10 };
  const assistant = (block, parent_tool_use_id = null) => ({
    ...{ type: "assistant", parent_tool_use_id },
    message: { content: [block], usage },
  });

  test("text, a subagent, summed usage, and resume as a subcommand", async () => {
    const records = [
      init,
      { type: "user", message: { content: [{ type: "text", text: "echoed" }] } },
      assistant({ type: "thinking", thinking: "Hm." }),
      assistant({ type: "tool_use", id: "t1", name: "Task", input: {} }),
      assistant({ type: "tool_use", id: "t2", name: "Read", input: {} }, "t1"),
      assistant({ type: "text", text: "inner" }, "t1"),
      {
        type: "user",
        message: { content: [{ type: "tool_result", tool_use_id: "t1", content: "x", is_error: false }] },
      },
      assistant({ type: "text", text: "Héllo" }),
      { type: "result", subtype: "success", is_error: false, result: "Héllo" },
    ];
    const done = await replay("amp", { records }, { resume: "T-1" });
    expect(done).toMatchObject({
      ...{ status: "completed", text: "Héllo", said: "Héllo", thought: "Hm.", sessionRef: "T-1" },
      usage: { inputTokens: 600, cachedInputTokens: 100, outputTokens: 35 },
      calls: [{ id: "t1" }, { id: "t2", kind: "read", parentId: "t1" }],
      results: [{ id: "t1", output: "x" }],
    });
    expect(done.saw.args.slice(0, 4)).toEqual(["threads", "continue", "T-1", "--execute"]);
  });

  test.for([
    ["overloaded", { type: "result", subtype: "error_during_execution", is_error: true, error: "Overloaded" }],
    ["unknown", { type: "system", subtype: "error_max_turns" }],
    ["incomplete", assistant({ type: "text", text: "Half" })],
  ])("fails as %s", async ([kind, last]) =>
    expect(await replay("amp", { records: [init, last] })).toMatchObject(failed(kind)),
  );

  test("MCP servers go in a bare map, and onto the tool list", async () => {
    const reins = await open("amp", { command: standIn() });
    const mcp = { a: { command: "serve", args: ["-x"] }, b: { url: "http://127.0.0.1:1/mcp" } };
    const { files } = await reins.dryRun({ mcp });
    expect(JSON.parse(files["{dir}/mcp.json"])).toEqual(mcp);
    expect(JSON.parse(files["{dir}/settings.json"])).toEqual({
      "amp.tools.enable": ["Read", "finder", "Grep", "glob", "mcp__a__*", "mcp__b__*"],
    });
    await expect(reins.dryRun({ model: "m", effort: "low" })).rejects.toThrow(/not both/);
  });
});

describe("cursor", () => {
  const init = { type: "system", subtype: "init", session_id: "s1", model: "Auto" };
  const says = (text, rest) => ({ type: "assistant", message: { content: [{ type: "text", text }] }, ...rest });
  const tool = (subtype, call_id, name, body) => ({
    ...{ type: "tool_call", subtype, call_id },
    tool_call: { toolCallId: call_id, [`${name}ToolCall`]: body, startedAtMs: 1 },
  });

  test("each piece of text once, the last message as the answer, each kind of tool result", async () => {
    const usage = { inputTokens: 90, outputTokens: 7, cacheReadTokens: 20, cacheWriteTokens: 10 };
    const records = [
      init,
      { type: "thinking", subtype: "delta", text: "Hm." },
      says("Look. ", { timestamp_ms: 1 }),
      says("Look. ", { timestamp_ms: 2, model_call_id: "m1" }),
      tool("started", "t1", "read", { args: { path: "a" } }),
      tool("completed", "t1", "read", { result: { success: { content: "x" } } }),
      tool("completed", "t2", "shell", { result: { success: { exitCode: 3 } } }),
      tool("completed", "t3", "shell", { result: { rejected: { command: "rm a" } } }),
      tool("completed", "t4", "edit", { result: { somethingNew: {} } }),
      says("Hé", { timestamp_ms: 3 }),
      says("llo", { timestamp_ms: 4 }),
      says("Héllo"),
      { type: "result", subtype: "success", is_error: false, result: "Look. Héllo", usage },
    ];
    expect(await replay("cursor", { records })).toMatchObject({
      ...{ status: "completed", text: "Héllo", said: "Look. Héllo", thought: "Hm.", sessionRef: "s1" },
      usage: { inputTokens: 120, cachedInputTokens: 20, outputTokens: 7 },
      calls: [{ name: "read", input: { path: "a" } }, { kind: "execute" }, { kind: "execute" }, { kind: "edit" }],
      results: [{ output: "x", isError: false }, { isError: true }, { denied: true }, { isError: true }],
      denials: [{ id: "t3", name: "shell" }],
    });
  });

  test.for([
    ["auth", "Error: The provided API key is invalid."],
    ["invalid-model", "Cannot use this model: x"],
  ])("fails as %s", async ([kind, stderr]) =>
    expect(await replay("cursor", { stderr, exit: 1 })).toMatchObject(failed(kind)),
  );
});

describe("devin", () => {
  const steps = [
    { source: "user", message: "Hi" },
    { source: "agent", message: "Let me look." },
    { source: "agent", message: [{ type: "text", text: "Héllo" }] },
    { source: "agent", message: "" },
  ];
  const final_metrics = { total_prompt_tokens: 120, total_completion_tokens: 7, total_cached_tokens: 20 };
  const file = { flag: "--export", record: { session_id: "calm-otter", steps, final_metrics } };
  const records = ["Welcome to Devin", "Let me look.Héllo"];

  test("the answer, id and usage come from the export", async () => {
    expect(await replay("devin", { records, file })).toMatchObject({
      ...{ status: "completed", text: "Héllo", sessionRef: "calm-otter" },
      usage: { inputTokens: 120, cachedInputTokens: 20, outputTokens: 7 },
    });
  });

  test("a denial that ends the turn is no success", async () => {
    const stderr = "rejected a tool call that requires confirmation\n";
    const done = await replay("devin", { records, file, stderr });
    expect(done).toMatchObject({ ...failed("permission-denied"), denials: [{ message: stderr.trim() }] });
  });

  test("a conversation that it silently starts afresh is not found", async () => {
    expect(await replay("devin", { records, file }, { resume: "lost-heron" })).toMatchObject(
      failed("session-not-found"),
    );
  });
});

describe("vibe", () => {
  const entry = (type, id, rest) => ({ type, id, sessionId: "s1", ...rest });
  const says = (role, text, rest) => entry("message", text, { role, content: [{ type: "text", text }], ...rest });
  const effect = (id, toolName, state) => entry("effect", id, { detail: { toolName, input: { n: 1 } }, state });
  const file = (rest) => ({ flag: "--output-dir", name: "export.json", record: { session_id: "s1", ...rest } });

  test("text, effects, and usage from the export", async () => {
    const records = [
      says("user", "echoed"),
      entry("reasoning", "r1", { text: "Hm." }),
      effect("e1", "read_file", { status: "completed", outputText: "x" }),
      effect("e2", "bash", { status: "failed", error: { code: "tool_denied", message: "Not allowed" } }),
      effect("e3", "grep", { status: "skipped", reason: "why" }),
      says("assistant", "Oops", { outcome: { type: "discarded" } }),
      says("assistant", "Héllo"),
    ];
    const usage = { input_tokens: 120, output_tokens: 7, cached_input_tokens: 20 };
    const play = { records, file: file({ outcome: "finished", usage, cost_usd: 0.01, error: null }) };
    expect(await replay("vibe", play)).toMatchObject({
      ...{ status: "completed", text: "Héllo", said: "Héllo", thought: "Hm.", sessionRef: "s1" },
      usage: { inputTokens: 120, cachedInputTokens: 20, outputTokens: 7, costUsd: 0.01 },
      calls: [{ kind: "read", input: { n: 1 } }, { kind: "execute" }, { kind: "search" }],
      results: [{ output: "x", isError: false }, { denied: true }, { output: "why", isError: true }],
      denials: [{ name: "bash", message: "Not allowed" }],
    });
  });

  test.for([
    ["auth", { file: file({ outcome: "infrastructure_failure", error: { message: "401 Unauthorized" } }), exit: 2 }],
    ["budget-exceeded", { file: file({ outcome: "price_limit", error: null }), exit: 3 }],
    ["incomplete", { records: [says("assistant", "Half")] }],
  ])("fails as %s", async ([kind, play]) => expect(await replay("vibe", play)).toMatchObject(failed(kind)));

  test("trusts the checkout only when asked, and gets its instructions either way", async () => {
    const cwd = checkout({ "AGENTS.md": "Be brief." });
    const [plain, trusting] = await Promise.all(
      [false, true].map((projectSettings) => replay("vibe", {}, { cwd, projectSettings })),
    );
    expect([plain, trusting].map(({ saw }) => saw.args.includes("--trust"))).toEqual([false, true]);
    expect(plain.saw.input).toContain("Be brief.");
  });
});
