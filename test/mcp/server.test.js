import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { script } from "../../src/testing/script.ts";
import { isAlive, mirrors, PATIENCE } from "../serve/mirror.js";
import { checkout, git, reinsCommand, scratch, writeFiles } from "../support/index.js";
import { connect } from "./client.js";

test("a review is read-only, grounded, given its context, and saved outside the checkout", async () => {
  const setup = mirrors({
    agents: { mirror: { spec: { groundingPrompt: "Cite lines." } } },
    config: { defaults: { permission: "full" } },
  });
  const cwd = checkout({ "a.txt": "one\n", "b.txt": "attached\n" });
  writeFiles(cwd, { "a.txt": "two\n" });
  const { ask, client } = await connect(["--permission", "edit", "--model", "small"], { ...setup, cwd });
  const [tool, ...others] = (await client.listTools()).tools;
  expect(others).toEqual([]);
  expect(Object.keys(tool.inputSchema.properties).sort()).toEqual([
    "agent",
    "context_refs",
    "label",
    "prompt",
    "timeoutMs",
  ]);

  const reply = await ask({ prompt: "Is it right?", context_refs: ["b.txt", "git diff"], label: "../../first look" });
  const [start] = setup.starts();
  expect(start).toMatchObject({ cwd, depth: "1" });
  expect(start.args.sort()).toEqual(["--model", "--no-write", "mirror", "run", "small"]);
  expect(start.prompt).toMatch(/^Cite lines\.\n\nIs it right\?\n.*attached.*-one\n\+two/s);

  const { resultPath } = reply.structuredContent;
  expect(reply).toMatchObject({
    isError: false,
    structuredContent: { text: "pong", label: "../../first look", truncated: false },
  });
  expect(reply.content[0].text).toMatch(/^pong\n/);
  expect(reply.content[0].text).toContain(resultPath);
  expect(resultPath).toMatch(new RegExp(`^${setup.home}/.local/state/reins/mcp-results/[^/]*first-look[^/]*$`));
  expect(statSync(resultPath).mode & 0o777).toBe(0o600);
  expect(JSON.parse(readFileSync(resultPath, "utf8"))).toMatchObject({
    status: "completed",
    text: "pong",
    transport: "cli",
  });
  expect(git(cwd, "status", "--short")).toBe(" M a.txt\n");
});

test("a long answer and a long context keep head and tail; the file has the whole, even when the root is home", async () => {
  const setup = mirrors();
  writeFiles(setup.home, { "big.txt": `FIRST${"é".repeat(500_000)}LAST` });
  const { ask } = await connect([], { ...setup, cwd: setup.home });
  const reply = await ask({ prompt: script({ text: "<é>", repeat: 50_000 }), context_refs: ["big.txt"] });

  expect(setup.starts()[0].prompt).toMatch(/FIRSTé+\n\[… truncated: \d+ of 1000009 bytes.*\]\né+LAST/);
  const { text, truncated, truncatedContext, resultPath } = reply.structuredContent;
  expect([truncated, truncatedContext]).toEqual([true, ["big.txt"]]);
  expect(text).toMatch(/^<é>.*\n\[… truncated.*\n.*<é>$/);
  expect(Buffer.byteLength(reply.content[0].text)).toBeLessThan(41_000);
  expect(resultPath.startsWith(setup.home)).toBe(false);
  expect(JSON.parse(readFileSync(resultPath, "utf8")).text).toBe("<é>".repeat(50_000));
});

test("an answer that cannot be saved is still returned", async () => {
  const setup = mirrors();
  writeFiles(setup.home, { ".local/state/reins/mcp-results": "a file in the folder's place" });
  const { structuredContent } = await (await connect([], setup)).ask();
  expect(structuredContent).toMatchObject({ text: "pong", saveError: expect.stringContaining("EEXIST") });
});

test("only agents that are installed, enabled and contained are offered", async () => {
  const setup = mirrors({
    agents: {
      mirror: {},
      spare: {},
      missing: { spec: { binary: "not-installed" } },
      loose: { permissions: { full: {} } },
      off: {},
      unlisted: {},
    },
    config: { agents: { off: { enabled: false } }, mcpServer: { disabledAgents: ["unlisted"] } },
  });
  expect(await (await connect([], setup)).offered()).toEqual(["mirror", "spare"]);

  const server = await connect([], { env: { ...setup.env, REINS_MCP_DISABLED_AGENTS: " Spare, off" } });
  expect(await server.offered()).toEqual(["mirror"]);
  for (const agent of ["spare", "loose", "unlisted"]) expect(await server.refusal({ agent })).toContain("agent");
  for (const key of ["permission", "cwd", "command", "env", "baseUrl"])
    expect(await server.refusal({ [key]: "full" })).toContain(key);
  expect(await server.refusal({ context_refs: [join(setup.home, ".config/reins/config.yaml")] })).toMatch(
    /^policy_denied/,
  );
  expect(setup.starts()).toEqual([]);

  const typo = await reinsCommand(["mcp"], { env: { ...setup.env, REINS_MCP_DISABLED_AGENTS: "spar" } });
  expect(typo).toMatchObject({ exitCode: 2, stdout: "", stderr: expect.stringContaining('"spare"?') });
});

test.for([
  { config: { mcpServer: { enabled: false } }, reason: "mcpServer.enabled" },
  { env: { REINS_MCP_DISABLED: "1" }, reason: "REINS_MCP_DISABLED" },
  { env: { REINS_MCP_DEPTH: "1" }, reason: "maxDepth" },
  { agents: {}, reason: "no agent is installed" },
])("no tool is offered, and the host is told: $reason", async ({ env, reason, ...files }) => {
  const setup = mirrors(files);
  const { client, ask } = await connect([], { env: { ...setup.env, ...env } });
  expect((await client.listTools()).tools).toEqual([]);
  expect(client.getInstructions()).toContain(reason);
  await expect(ask()).rejects.toThrow("contained_run");
});

test("a review never falls back to an agent that is switched off", async () => {
  const setup = mirrors();
  const answeredBy = async (env) => {
    const { ask } = await connect(["--fallback", "spare"], { env: { ...setup.env, ...env } });
    return (await ask({ prompt: script({ status: 429 }) })).structuredContent.agent;
  };
  expect([await answeredBy({}), await answeredBy({ REINS_MCP_DISABLED_AGENTS: "spare" })]).toEqual(["spare", "mirror"]);
});

test("below maxDepth the count goes up by one", async () => {
  const setup = mirrors({ config: { mcpServer: { maxDepth: 3 } } });
  const env = { ...setup.env, REINS_MCP_DEPTH: "2", REINS_MCP_DISABLED: "false" };
  await (await connect(["--permission", "none"], { env })).ask();
  expect(setup.starts()).toMatchObject([{ depth: "3", args: ["run", "mirror", "--no-tools"] }]);
});

test("the depth holds under a vendor that clears its servers' environment", async () => {
  const setup = mirrors({ config: { mcpServer: { maxDepth: 9 } } });
  const launcher = ["sh", "-c", 'env -u REINS_MCP_DEPTH "$@"; exit', "sh"];
  for (const above of [{}, { REINS_MCP_DEPTH: "4" }])
    await (await connect([], { env: { ...setup.env, ...above }, launcher })).ask();
  expect(setup.starts().map(({ depth }) => depth)).toEqual(["1", "5"]);
});

test("progress goes on while the agent is silent; cancelling, a time limit and closing each end it", async () => {
  const setup = mirrors();
  const { ask, client } = await connect([], setup);
  const prompt = script({ hang: true });
  const controller = new AbortController();
  const progress = [];
  const call = ask({ prompt }, { signal: controller.signal, onprogress: (note) => progress.push(note) });
  await expect.poll(() => progress.filter(({ message }) => message === "Thinking").length, PATIENCE).toBeGreaterThan(1);
  expect(progress.map((note) => note.progress)).toEqual(progress.map((_, index) => index + 1));
  expect(isAlive(setup.starts()[0].pid)).toBe(true);
  controller.abort();
  await expect(call).rejects.toThrow();
  await expect.poll(() => isAlive(setup.starts()[0].pid), PATIENCE).toBe(false);

  expect(await ask({ prompt, timeoutMs: 50 })).toMatchObject({
    isError: true,
    structuredContent: { status: "timeout" },
  });

  ask({ prompt: `${prompt} last` }).catch(() => {});
  const last = () => setup.starts().find((start) => start.prompt.endsWith("last"));
  await expect.poll(last, PATIENCE).toBeDefined();
  await client.close();
  await expect.poll(() => isAlive(last().pid), PATIENCE).toBe(false);
});

test("reviews share the pool and the budget", async () => {
  const setup = mirrors();
  const server = await connect(["--concurrency", "1", "--max-queue", "0", "--budget-tokens", "100"], setup);
  const gate = join(scratch(), "go");
  const first = server.ask({ prompt: script({ waitFor: gate }) });
  await expect.poll(() => setup.starts().length, PATIENCE).toBe(1);
  expect(await server.refusal()).toMatch(/^queue-full/);
  writeFileSync(gate, "");
  expect((await first).structuredContent.usage.totalTokens).toBe(127);
  expect(await server.refusal()).toMatch(/^budget-exceeded/);
});

test("a failed review is an error with its kind, also for a client on the newest protocol", async () => {
  const clientOptions = { versionNegotiation: { mode: "auto" } };
  const { ask, client } = await connect([], { ...mirrors(), clientOptions });
  expect(client.getNegotiatedProtocolVersion() >= "2026").toBe(true);
  const reply = await ask({ prompt: script({ status: 429 }) });
  expect(reply).toMatchObject({
    isError: true,
    structuredContent: { status: "failed", error: { kind: "rate-limit" } },
  });
  expect(reply.content[0].text).toContain("rate-limit");
});

test("the server exits 0 at the end of its input, having printed nothing unasked", async () => {
  expect(await reinsCommand(["mcp", "--scripted"], { input: "" })).toMatchObject({ exitCode: 0, stdout: "" });
});

test("the caps on context and answer can be set, and old results are pruned", async () => {
  const setup = mirrors({ config: { mcpServer: { maxContextBytes: 2000, maxAnswerBytes: 9000 } } });
  const folder = writeFiles(join(setup.home, ".local/state/reins/mcp-results"), {
    "20200101T000000Z-a.json": "",
    "mine.txt": "",
  });
  const { ask } = await connect(["--max-answer-bytes", "1000"], {
    ...setup,
    cwd: checkout({ "long.txt": "x".repeat(5000) }),
  });
  const reply = await ask({ prompt: script({ text: "y".repeat(5000) }), context_refs: ["long.txt"] });
  const { text, truncated, truncatedContext, resultPath } = reply.structuredContent;
  expect([text.length < 1200, truncated, truncatedContext]).toEqual([true, true, ["long.txt"]]);
  expect(readdirSync(folder).map((name) => join(folder, name))).toEqual([resultPath, join(folder, "mine.txt")]);
});
