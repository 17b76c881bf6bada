import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { script } from "../../src/testing/index.ts";
import { acmeProject } from "../support/acme.js";
import { fakeBinary } from "../support/fake-vendor.js";
import { processesWith, reinsCommand, writeFiles } from "../support/index.js";

const run = (args, options, files) => reinsCommand(["run", "acme", ...args], { ...acmeProject(files), ...options });
const ECHO = script({ echo: true });
const promptOf = async (running) => JSON.parse((await running).stdout).prompt;

test("the answer goes to standard output, progress to standard error, uncoloured in a pipe", async () => {
  const { stdout, stderr, exitCode } = await run([
    script({ text: "é", tool: { name: "look", input: { at: "a\u001b[2Jb" } } }),
  ]);
  expect([stdout, exitCode]).toEqual(["é", 0]);
  expect(stderr).toMatch(/^→ look ab\nacme completed · .* 120 in \(20 cached\), 7 out · session /);
});

test("the prompt comes from the argument, a file and standard input", async () => {
  expect(await promptOf(run([], { input: ECHO }))).toBe(ECHO);
  expect(await promptOf(run([ECHO], { input: "a\r\nb" }))).toBe(`${ECHO}\n\na\r\nb`);
  expect(await promptOf(run([ECHO, "--no-stdin"], { input: "no" }))).toBe(ECHO);
  expect(await promptOf(run(["--", `--yes ${ECHO}`]))).toBe(`--yes ${ECHO}`);
  expect(await promptOf(run(["--prompt-file", "p"], {}, { p: `\ufeffé\r\n${ECHO}` }))).toBe(`é\n${ECHO}`);
});

test("a silent standard input is named", async () => {
  const running = run(["hi"], { stdin: "pipe" });
  running.stderr.once("data", () => running.stdin.end());
  expect(await running).toMatchObject({ stdout: "pong", stderr: expect.stringContaining("--no-stdin") });
});

test.each([
  [[script({ status: 401 })], 1, { status: "failed", error: { kind: "auth" } }],
  [[script({ hang: true }), "--timeout", "0.3"], 124, { status: "timeout" }],
  [[], 2, { status: "refused", error: { code: "invalid-option" } }],
  [["hi", "--modle", "x"], 2, { status: "refused", error: { message: expect.stringContaining("--model") } }],
  [["hi", "--timeout", "soon"], 2, { status: "refused" }],
  [["hi", "--api-key-env", "sk-live-123"], 2, { error: { message: expect.not.stringContaining("sk-live") } }],
])("%j exits with %i", async (args, code, printed) => {
  const { stdout, exitCode } = await run([...args, "--json"]);
  expect([exitCode, JSON.parse(stdout)]).toMatchObject([code, printed]);
});

test("Ctrl-C cancels, with exit 130", async () => {
  const place = acmeProject();
  const ACME_BIN = fakeBinary("await say(START); await forever()");
  const running = run(["hi", "--events", "--no-probe"], { env: { ...place.env, ACME_BIN } });
  running.stdout.once("data", () => running.kill("SIGINT"));
  const { stdout, exitCode } = await running;
  expect([exitCode, JSON.parse(stdout.split("\n").at(-1)), processesWith(ACME_BIN)]).toEqual([
    130,
    { type: "session.ended", status: "cancelled", at: expect.any(Number) },
    [],
  ]);
});

test("the variable that pays is named", async () => {
  const { stderr } = await run(["hi"], { env: { ...acmeProject().env, ACME_API_KEY: "k" } });
  expect(stderr).toContain("The key in ACME_API_KEY pays");
});

test("--schema prints the validated value, and --fallback moves on", async () => {
  const files = { "s.json": `\ufeff{\r\n"type": "object", "required": ["n"]\r\n}` };
  expect(JSON.parse((await run([script({ text: 'Sure: {"n": 1}' }), "--schema", "s.json"], {}, files)).stdout)).toEqual(
    { n: 1 },
  );
  const { stdout } = await reinsCommand(["run", "aider", "hi", "--fallback", "acme:small", "--json"], acmeProject());
  expect(JSON.parse(stdout)).toMatchObject({ agent: "acme", attempts: [{ agent: "aider" }, { model: "small" }] });
});

test("every command's help has an example, and a mistyped one gets a suggestion", async () => {
  const names = [...(await reinsCommand(["--help"])).stdout.matchAll(/^ {2}(?!help|reins)([a-z]+) /gm)].map(
    ([, name]) => name,
  );
  expect(names).toHaveLength(16);
  for (const name of names)
    expect((await reinsCommand([name, "--help"])).stdout).toMatch(new RegExp(`Example:\\n.*reins ${name}`));
  expect(await reinsCommand(["agnets"])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("agents") });
});

test("models: inspect writes nothing, init writes the user's list once, and that list is offered", async () => {
  const place = acmeProject();
  place.env.ACME_BIN = fakeBinary(`await say({ id: "small", levels: ["low", "odd"] })`);
  const rules = [{ emit: { type: "model", id: "$.id", efforts: "$.levels" } }];
  writeFiles(place.env.XDG_CONFIG_HOME, {
    "reins/config.yaml": { agents: { acme: { models: { args: ["models"], rules } } } },
  });
  const models = (...args) => reinsCommand(["models", ...args], place);
  const list = join(place.env.XDG_CONFIG_HOME, "reins/models.json");
  expect(JSON.parse((await models("inspect", "acme")).stdout)).toEqual([{ id: "small", efforts: ["low"] }]);
  expect(() => readFileSync(list)).toThrow("ENOENT");
  const refused = await reinsCommand(
    ["run", "acme", "hi", "--model", "small", "--effort", "high", "--no-probe", "--json"],
    place,
  );
  expect(JSON.parse(refused.stdout).error).toMatchObject({ code: "unsupported-option", supported: ["low"] });

  await models("init", "acme");
  expect(JSON.parse(readFileSync(list, "utf8")).acme[0].id).toBe("small");
  writeFiles(place.env.XDG_CONFIG_HOME, { "reins/models.json": '\ufeff{"acme": ["mine"]}' });
  expect((await models("init", "acme")).exitCode).toBe(2);
  expect((await models("acme")).stdout).toMatch(/acme +mine +low high/);
});

test("usage: windows, a vendor's failure, and no support", async () => {
  const place = acmeProject();
  const usage = async (body, ...flags) =>
    (await reinsCommand(["usage", "acme", ...flags], { ...place, env: { ...place.env, ACME_BIN: fakeBinary(body) } }))
      .stdout;
  expect(JSON.parse(await usage(";", "--json"))).toMatchObject({ supported: false });
  const rules = [
    { emit: { type: "plan", name: "$.plan" } },
    { emit: { type: "window", usedPercent: "$.used", minutes: 300, resetsAt: 1800000000 } },
  ];
  writeFiles(place.env.XDG_CONFIG_HOME, { "reins/config.yaml": { agents: { acme: { limits: { rules } } } } });
  expect(JSON.parse(await usage(`await say({ plan: "pro", used: 42 })`, "--json"))).toMatchObject({
    plan: "pro",
    windows: [{ name: "5 hours", usedPercent: 42, resetsAt: "2027-01-15T08:00:00.000Z" }],
  });
  expect(await usage(`await say({ plan: "pro", used: 42 })`)).toMatch(/acme +pro +5 hours +42%/);
  expect(JSON.parse(await usage(`console.error("log in first"); process.exit(1)`, "--json"))).toMatchObject({
    supported: true,
    available: false,
    reason: "log in first",
  });
});
