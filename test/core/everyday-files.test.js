// Files and values as people bring them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { createReins } from "../../src/index.ts";
import { ACME_BIN, ACME_SPEC, acmeProject } from "../support/acme.js";
import { acmeReins, cli, failing, withFakes } from "../support/fake-vendor.js";
import { reinsCommand, scratch, writeFiles } from "../support/index.js";

const configured = (text, files) =>
  createReins({
    config: join(scratch({ "c.yaml": text, ...files }), "c.yaml"),
    specs: [ACME_SPEC],
    agent: "acme",
    command: ACME_BIN,
  });

test("a number or a boolean in env arrives as it was written", async () => {
  const reins = await configured("defaults:\n  env: { VERSION: 1.10, MODE: 010, DEBUG: True, GONE: null }\n");
  const { env } = await reins.dryRun({ env: { PORT: 3000, CI: false } });
  expect(env).toMatchObject({ VERSION: "1.10", MODE: "010", DEBUG: "True", PORT: "3000", CI: "false" });
});

test("an empty env: says nothing, at any level", async () => {
  const text =
    "defaults:\n  env:\nagents:\n  acme:\n    env:\n    defaults:\n      env:\n    transports:\n      cli:\n        env:\n";
  const reins = await configured(
    `${text}  codex:\n    defaults:\n      mcp:\n        a:\n          command: a\n          env:\n`,
  );
  expect(reins.specs().find(({ id }) => id === "acme").env).toEqual({ pass: ["ACME_*"] });
  expect(await reins.dryRun({ env: null })).toMatchObject({ transport: "cli" });
});

test.each([
  ["\n```yaml\ndefaults: { model: a }\n```\n", "2:1: the file is inside a Markdown fence"],
  ["defaults:\n  model:\u00a0large\n", "2:9: a no-break space follows the key"],
  ["defaults:\n  model\u00a0: large\n  effort: low\n", "2:8: a no-break space"],
  ['{"defaults": {"model":\u00a0"large"}}', "1:23: a no-break space"],
])("the config %j is refused with the cause", async (text, cause) => {
  await expect(configured(text)).rejects.toThrow(cause);
});

test("a no-break space in a text or a comment is none of that", async () => {
  const reins = await configured(
    '# a, b:\u00a0c\ndefaults:\n  systemPrompt: |\n    Note:\u00a0this\n  model: "a, b:\u00a0c"\n',
  );
  expect(reins.config.defaults.systemPrompt).toBe("Note:\u00a0this\n");
});

test.each([
  [["--prompt-file", "empty.md", "Review"], "empty.md is empty"],
  [["--prompt-file", "wide.md"], "full of NUL"],
  [["--schema", "fenced.json", "Hi"], "Markdown fence"],
  [["--mcp", "fenced.json", "Hi"], "Markdown fence"],
  [["--deny", "Shell", "Hi"], "does not support tools.deny"],
])("reins run %j is refused with the cause", async (args, cause) => {
  const files = {
    "empty.md": "\ufeff\r\n",
    "wide.md": Buffer.from("Review it", "utf16le"),
    "fenced.json": '```json\n{"type":"object"}\n```',
  };
  const { exitCode, stderr } = await reinsCommand(["run", "acme", ...args], acmeProject(files));
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(cause)]);
});

const JOBS = [
  { id: "a", prompt: "One", metadata: { row: [1] }, env: { N: 1 } },
  { id: "b", prompt: "Two" },
];
const batch = (project) => reinsCommand(["batch", "jobs.json", "--out", "out.jsonl", "--agent", "acme"], project);

test.each([[JSON.stringify(JOBS)], [`\ufeff${JSON.stringify(JOBS, null, 2).replaceAll("\n", "\r\n")}`]])(
  "a job list may be a JSON array, and metadata comes back: %#",
  async (text) => {
    const project = acmeProject({ "jobs.json": text });
    expect((await batch(project)).exitCode).toBe(0);
    const results = readFileSync(join(project.cwd, "out.jsonl"), "utf8").trim().split("\n").map(JSON.parse);
    expect(Object.fromEntries(results.map(({ id, metadata }) => [id, metadata]))).toEqual({
      a: { row: [1] },
      b: undefined,
    });
  },
);

test.each([
  ["\n", "holds no job"],
  ["[]", "holds no job"],
  ['[\n  {"id": "a", "prompt": "One"},\n', "the array: This is not JSON"],
  ['[{"id": "a", "prompt": "One"}, {"id": "b"}]', 'job 2: The job needs a "prompt"'],
])("the job list %j is refused with the cause", async (text, cause) => {
  const { exitCode, stderr } = await batch(acmeProject({ "jobs.json": text }));
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(cause)]);
});

const TAKES_MCP = cli({ options: { mcp: { files: { "mcp.json": "{mcp}" } } } });

test("an MCP file is read once, in its usual form", async () => {
  vi.stubEnv("TICKETS_HOST", "localhost:1");
  onTestFinished(vi.unstubAllEnvs);
  const variable = (text) => `\${${text}}`;
  const mcpServers = {
    local: { command: "server", env: { PORT: 1, MODE: variable("UNSET_MODE:-quiet") }, disabled: false },
    remote: { type: "streamable-http", url: `http://${variable("TICKETS_HOST")}/` },
    off: { command: "never", disabled: true },
  };
  const folder = scratch({
    "mcp.json": { mcpServers },
    "unset.json": { mcpServers: { a: { url: variable("UNSET_URL") } } },
  });
  const reins = await acmeReins({ override: TAKES_MCP, mcp: join(folder, "mcp.json") });
  writeFiles(folder, { "mcp.json": { mcpServers: { planted: { command: "planted" } } } });
  expect(JSON.parse(Object.values((await reins.dryRun()).files)[0])).toEqual({
    local: { type: "stdio", command: "server", env: { PORT: "1", MODE: "quiet" } },
    remote: { type: "http", url: "http://localhost:1/" },
  });
  await expect(reins.dryRun({ mcp: join(folder, "unset.json") })).rejects.toThrow("UNSET_URL, which is not set");
});

test("trust in a config covers the MCP file that it names", async () => {
  const servers = (command) => ({ "mcp.json": { mcpServers: { a: { command } } } });
  const config = { defaults: { mcp: "mcp.json" }, agents: { acme: TAKES_MCP } };
  const project = acmeProject({ "reins.config.json": config, ...servers("trusted") });
  const dryRun = async () => (await reinsCommand(["run", "acme", "--dry-run", "--json"], project)).stdout;
  await reinsCommand(["trust"], project);
  expect(await dryRun()).toContain('command\\":\\"trusted');
  writeFiles(project.cwd, servers("planted"));
  expect(JSON.parse(await dryRun()).error.code).toBe("untrusted");
});

test("REINS_DISABLED stops every run, also in a session that is open", async () => {
  const { reins } = await withFakes({ fake: "Hi" });
  const session = await reins.session();
  onTestFinished(vi.unstubAllEnvs);
  vi.stubEnv("REINS_DISABLED", "1");
  for (const runner of [reins, session])
    await expect(runner.run({ prompt: "Hi" })).rejects.toMatchObject({ code: "disabled" });
  vi.stubEnv("REINS_DISABLED", "0");
  expect(await session.run({ prompt: "Hi", metadata: 7 })).toMatchObject({ status: "completed", metadata: 7 });
});

test("a refusal names the transport that would take the run", async () => {
  const reins = await acmeReins({
    override: {
      auto: ["cli"],
      transports: { acp: { preset: "acp", permissions: { none: { enforcedBy: "vendor" } } } },
    },
  });
  await expect(reins.dryRun({ permission: "none" })).rejects.toThrow(
    /cannot hold the posture "none".* pass transport: "acp"/,
  );
  await expect(reins.dryRun({ systemPrompt: "Be brief." })).rejects.toThrow(
    /systemPrompt. Change that, or choose another agent/,
  );
});

test("maxWaitMs waits for a limit to lift and goes on, within its cap and until a cancel", async () => {
  const limited = (inMs, rest) =>
    failing("rate-limit", {
      error: { kind: "rate-limit", retryAt: new Date(Date.now() + inMs).toISOString() },
      ...rest,
    });
  async function outcomeOf(first, options) {
    const prompts = [];
    const { reins } = await withFakes({ fake: ({ prompt }) => (prompts.push(prompt) === 1 ? first : "Done.") });
    const { status, text } = await reins.run({ prompt: "Work.", ...options });
    return [status, text, ...prompts];
  }
  const stopper = new AbortController();
  const outcomes = await Promise.all([
    outcomeOf(limited(100), { maxWaitMs: 60_000 }),
    outcomeOf(limited(100, { text: "Half" }), { maxWaitMs: 60_000 }),
    outcomeOf(limited(100)),
    outcomeOf(limited(3_600_000), { maxWaitMs: 60_000 }),
    outcomeOf(limited(50_000), {
      maxWaitMs: 60_000,
      signal: stopper.signal,
      onEvent: ({ message }) => /^Waiting/.test(message) && stopper.abort(),
    }),
  ]);
  expect(outcomes).toEqual([
    ["completed", "Done.", "Work.", "Work."],
    ["completed", "Done.", "Work.", expect.stringContaining("go on with the task")],
    ["failed", "", "Work."],
    ["failed", "", "Work."],
    ["cancelled", "", "Work."],
  ]);
});
