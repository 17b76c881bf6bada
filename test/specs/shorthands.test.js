import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { createReins } from "../../src/index.ts";
import { Registry } from "../../src/spec/registry.ts";
import { expandSpec } from "../../src/spec/shorthands.ts";
import { ACME_BIN, ACME_SPEC } from "../support/acme.js";
import { acmeReins, cli, runFake, withRules } from "../support/fake-vendor.js";
import { reinsCommand, scratch, writeFiles } from "../support/index.js";

const ACME = parse(readFileSync(ACME_SPEC, "utf8"));
const open = (specs, options) =>
  createReins({ config: false, specs, command: ACME_BIN, probe: false, agent: "acme", ...options });
const argsOf = async (reins, options) => (await reins.dryRun(options)).args;

test("an override meets the spec written out: one level, and one transport's share", async () => {
  const { options, ...own } = ACME.transports.cli;
  const effort = { levels: ["low", "high"], args: ["--think", "{effort}"] };
  const spec = {
    ...ACME,
    shared: { options, effort, env: { GONE: null } },
    transports: { cli: { ...own, effort: undefined } },
  };
  const acme = cli({ effort: { high: { args: ["--hard"] } }, options: { model: { args: ["-m", "{model}"] } } });
  const reins = await open([JSON.parse(JSON.stringify(spec))], { agents: { acme }, env: { GONE: "x" } });
  expect((await argsOf(reins, { effort: "low", model: "a" })).slice(3)).toEqual(["-m", "a", "--think", "low"]);
  expect((await argsOf(reins, { effort: "high" })).slice(3)).toEqual(["--hard"]);
  expect((await reins.dryRun({})).env).not.toHaveProperty("GONE");
});

test("writing a spec out twice changes nothing", () => {
  const registry = new Registry();
  for (const { spec } of registry.ids.map((id) => registry.get(id))) expect(expandSpec(spec)).toEqual(spec);
});

test("needs refuses by name", async () => {
  const reins = await acmeReins({ override: cli({ options: { apiKey: { needs: ["baseUrl"] } } }) });
  await expect(reins.dryRun({ apiKey: "key" })).rejects.toThrow(
    "acme needs baseUrl with apiKey. Pass baseUrl (--base-url).",
  );
  await expect(reins.dryRun({ apiKey: "key", baseUrl: "http://127.0.0.1:9" })).resolves.toBeDefined();
});

test("a dialect's rule is replaced by name, and a shape adds its fields up", async () => {
  const body = `await say({ type: "assistant", message: { content: [text("Hi")], usage: { input_tokens: 1, cache_read_input_tokens: 2, output_tokens: 4 } } },
    { type: "result", is_error: false, result: "Usual", own: "Own", spent: { a: 10, b: 20 } });`;
  const read = (...rules) => runFake(body, { override: withRules([{ use: "stream-json" }, ...rules]) });
  expect(await read()).toMatchObject({
    text: "Usual",
    usage: { inputTokens: 3, cachedInputTokens: 2, outputTokens: 4 },
  });
  const usage = {
    use: "stream-json.usage",
    when: { type: "result" },
    emit: { type: "usage", from: "$.spent", shape: { inputTokens: ["a", "b"] } },
  };
  const own = await read({ use: "stream-json.completed", emit: { type: "answer", text: "$.own" } }, usage);
  expect([own.text, own.usage.inputTokens, own.usage.outputTokens]).toEqual(["Own", 30, undefined]);
});

test("a variant has its base's fields and its own, and leaves the base alone", async () => {
  const variant = { id: "work", extends: "acme", shared: { env: { ACME_TEAM: "work" }, permissions: { full: null } } };
  const reins = await open([variant, ACME]);
  expect(await reins.dryRun({ agent: "work", model: "a", command: ACME_BIN })).toMatchObject({
    args: await argsOf(reins, { model: "a" }),
    env: { ACME_TEAM: "work" },
  });
  await expect(reins.dryRun({ agent: "work", permission: "full", command: ACME_BIN })).rejects.toMatchObject({
    code: "uncontained",
  });
  expect((await reins.dryRun({ permission: "full" })).env).not.toHaveProperty("ACME_TEAM");
  await expect(open([{ id: "work", extends: "claud" }])).rejects.toThrow('Did you mean "claude"?');
  await expect(open([{ extends: "claude" }])).rejects.toThrow('"id" is missing');
});

test("a fork with another binary does not inherit the proof", async () => {
  const reins = await open([
    { id: "same", extends: "qwen" },
    { id: "fork", extends: "qwen", binary: "fork" },
  ]);
  expect(["same", "fork"].map((id) => "verified" in reins.specs().find((spec) => spec.id === id))).toEqual([
    true,
    false,
  ]);
});

test("trust covers a file beside the spec", async () => {
  const spec = { ...ACME, shared: { files: { "hook.js": { $file: "acme/hook.js" } } } };
  const cwd = scratch({ ".reins/specs/acme.yaml": spec, ".reins/specs/acme/hook.js": "heron()", "package.json": {} });
  const env = { XDG_CONFIG_HOME: scratch(), ACME_BIN };
  const show = () => reinsCommand(["run", "acme", "Hi", "--dry-run", "--json"], { cwd, env });
  await reinsCommand(["trust"], { cwd, env });
  expect((await show()).stdout).toContain("heron()");
  writeFiles(cwd, { ".reins/specs/acme/hook.js": "egret()" });
  expect(JSON.stringify(await show())).toContain("is not trusted");
});

test("pipeStdin gives a real pipe, which takes a long prompt", async () => {
  const body = `await say(text(fs.fstatSync(0).isFIFO() + " " + fs.readFileSync(0).length), END);`;
  const prompt = "x".repeat(500_000);
  expect((await runFake(body, { prompt, override: cli({ pipeStdin: true }) })).text).toBe("true 500000");
  expect((await runFake(body, { prompt })).text).toBe("false 500000");
});
