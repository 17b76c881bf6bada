import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { createReins } from "../../src/index.ts";
import { ACME_BIN, ACME_SPEC, acmeProject } from "../support/acme.js";
import { CLI, lacksProgram, ROOT, reinsCommand, scratch, writeFiles } from "../support/index.js";

const SPEC = readFileSync(ACME_SPEC, "utf8");
const CONFIG = `defaults: { timeoutMs: 600000 }
agents:
  acme:
    defaults: { model: small }
    extraArgs: [--no-color]           # added, whichever transport runs
    transports:                       # any spec field: maps merge, lists replace, null removes
      cli: { effort: { max: { args: [--think, "9"] } } }
`;
const dryRun = async (place, ...flags) =>
  JSON.parse((await reinsCommand(["run", "acme", "--dry-run", "--json", ...flags], place)).stdout);
const project = (files) => ({ cwd: scratch(files), env: { ACME_BIN, XDG_CONFIG_HOME: scratch() } });

test("a dropped-in spec and an override apply once trusted, and not after a change", async () => {
  const place = project({ ".reins/specs/acme.yaml": SPEC, "reins.config.yaml": CONFIG, "sub/x": "" });
  const refusal = {
    status: "refused",
    error: {
      code: "untrusted",
      message: expect.stringMatching(/reins\.config\.yaml.*reins trust.*--trust.*--no-config/),
    },
  };
  expect(await dryRun(place)).toMatchObject(refusal);
  expect((await dryRun(place, "--no-config")).error.code).toBe("unknown-agent");
  for (const flags of [["--trust"], ["--config", "reins.config.yaml"]])
    expect((await dryRun(place, ...flags)).args).toContain("small");

  expect((await reinsCommand(["trust"], place)).stdout).toMatch(/reins\.config\.yaml\n.*acme\.yaml/);
  expect(await dryRun({ ...place, cwd: join(place.cwd, "sub") }, "--effort", "max")).toMatchObject({
    args: ["run", "--json", "--no-write", "--model", "small", "--think", "9", "--no-color"],
    sources: [join(place.cwd, ".reins/specs/acme.yaml"), join(place.cwd, "reins.config.yaml")],
  });
  expect((await reinsCommand(["run", "acme", "hi"], place)).stdout).toBe("pong");
  writeFiles(place.cwd, { "reins.config.yaml": CONFIG.replace("no-color", "yes") });
  expect(await dryRun(place)).toMatchObject(refusal);
});

test.skipIf(lacksProgram("python3"))("on a terminal the change is shown and the user is asked", async () => {
  const place = acmeProject({ "reins.config.yaml": CONFIG });
  const onTerminal = (input) =>
    execa("python3", ["-c", "import pty,sys; pty.spawn(sys.argv[1:])", "node", CLI, "run", "acme", "hi"], {
      ...place,
      input,
    });
  expect((await onTerminal("n\n")).stdout).toMatch(/\+ +- --no-color[\s\S]*Trust them\?[\s\S]*not trusted/);
  expect((await onTerminal("y\n")).stdout).toMatch(/120 in \(20 cached\), 7 out[\s\S]*pong/);
});

test("later wins: the user's config, the project's, the call; harmless defaults need no trust", async () => {
  const place = acmeProject({ "package.json": { reins: { defaults: { model: "project" } } } });
  writeFiles(place.env.XDG_CONFIG_HOME, {
    "reins/config.yaml": "agents: { acme: { defaults: { model: user, effort: low } } }",
  });
  expect((await dryRun(place)).args.slice(3)).toEqual(["--model", "project", "--think", "1"]);
  expect((await dryRun(place, "--no-config")).args).toContain("user");
  expect((await dryRun(place, "--model", "call")).args).toContain("call");
});

test("a run's cwd has no say in the config", async () => {
  const theirs = scratch({ "reins.config.yaml": "defaults: { model: theirs }" });
  expect((await dryRun(acmeProject(), "--cwd", theirs)).args).not.toContain("theirs");
});

describe("no file of a checkout is executed", () => {
  const code = 'require("node:fs").writeFileSync("ran", ""); module.exports = {};';
  test.each([
    [{ "reins.config.js": code, "reins.config.cjs": code }],
    [{ ".config/config.cjs": code }],
    [{ ".config/config.js": code }],
    [{ ".config/config.yaml": "$import: ../x.cjs", "x.cjs": code }],
    [{ "package.json": { cosmiconfig: { $import: "./x.cjs" } }, "x.cjs": code }],
    [{ "reins.config.yaml": "$import: ./x.cjs", "x.cjs": code }],
  ])("case %#", async (files) => {
    const place = acmeProject({ "reins.config.yaml": "defaults: { model: m }", ...files });
    const launch = await dryRun(place, "--trust");
    expect(launch.args ?? launch.error.message).toEqual(
      launch.args ? expect.arrayContaining(["m"]) : expect.stringContaining("$import"),
    );
    expect(existsSync(join(place.cwd, "ran"))).toBe(false);
    const usual = `require("${ROOT}/node_modules/cosmiconfig").cosmiconfig("reins", ${files["x.cjs"] ? '{ searchPlaces: ["reins.config.yaml"] }' : "{}"}).search()`;
    await execa("node", ["-e", `try { ${usual} } catch {}`], { cwd: place.cwd, reject: false });
    expect(existsSync(join(place.cwd, "ran"))).toBe(true);
  });
});

const loadSpec = (text) => createReins({ config: false, specs: [join(scratch({ "s.yaml": text }), "s.yaml")] });

test.each([
  ["prompt: stdin", "promt: stdin", '9:5: transports.cli.promt: unknown field. Did you mean "prompt"?'],
  ["name: Acme", "Name: Acme", '2:1: Name: unknown field. Did you mean "name"?'],
  [
    "enforcedBy: vendor",
    "enforcedBy: vendr",
    '19:32: transports.cli.permissions.read-only.enforcedBy: expected one of vendor, both, sandbox, not "vendr". Did you mean "vendor"?',
  ],
  [
    '"{model}"',
    "{model}",
    '11:32: transports.cli.options.model.args[1]: expected text or a number, not {"model":null}. Put a placeholder in quotes',
  ],
  ['"{model}"', '"{modle}"', "transports.cli.options.model.args[1]: {modle} is no placeholder. Did you mean {model}?"],
  ["$sum", "$summ", 'transports.cli.stream.rules[3].emit.inputTokens.$summ: unknown operator. Did you mean "$sum"?'],
  ["each: $.list", "each: list", '30:17: transports.cli.stream.rules[2].each: "list" is not a path'],
  ["not signed in", "'('", 'errors[0].match: "(" is not a valid regular expression'],
  ["binary: acme", "", 'the field "binary" is missing'],
  ["binary: acme", "name: Again", '3:1: the key "name" appears twice'],
  ["  cli:", "\tcli:", "s.yaml:7:1: Tabs"],
])("a spec with %j as %j gets its place and the fix", async (from, to, message) => {
  await expect(loadSpec(SPEC.replace(from, to))).rejects.toMatchObject({
    code: "invalid-spec",
    message: expect.stringContaining(message),
  });
});

test("a spec with a BOM, CRLF and blank lines reads like a clean one; UTF-16 and a huge file are refused", async () => {
  const acme = async (text) => (await loadSpec(text)).specs().find(({ id }) => id === "acme");
  expect(await acme(`\ufeff\r\n${SPEC.replaceAll("\n", "\r\n\r\n")}`)).toEqual(await acme(SPEC));
  await expect(loadSpec(Buffer.from(`\ufeff${SPEC}`, "utf16le"))).rejects.toThrow("Save it as UTF-8");
  await expect(loadSpec(`${SPEC}#${"x".repeat(1 << 20)}`)).rejects.toThrow("limit of 1 MiB");
});

test.each([
  [
    "agents:\n  acme:\n    transports: { cli: { efort: {} } }",
    '3:26: transports.cli.efort: unknown field. Did you mean "effort"?',
  ],
  ["agents:\n  acme: { extraargs: [x] }", 'Did you mean "extraArgs"?'],
  ["agents:\n  acne: { extraArgs: [x] }", 'no spec has this id. Did you mean "acme"?'],
  ["default: { model: x }", '1:1: default: unknown field. Did you mean "defaults"?'],
])("a bad config %j is located", async (text, message) => {
  expect((await dryRun(acmeProject({ "reins.config.yaml": text }), "--trust")).error.message).toContain(message);
});

test("null removes a part of a spec, and two config files are refused", async () => {
  const place = acmeProject({
    "reins.config.json": { agents: { acme: { transports: { cli: { permissions: { full: null } } } } } },
  });
  expect((await dryRun(place, "--trust", "--permission", "full")).error.code).toBe("uncontained");
  writeFiles(place.cwd, { "reins.config.yml": "" });
  expect((await dryRun(place)).error.message).toContain("Keep one");
});

test("every built-in spec is valid, and named as its file", async () => {
  const files = readdirSync(join(ROOT, "specs")).filter((file) => file.endsWith(".yaml"));
  const reins = await createReins({ config: false, specs: files.map((file) => join(ROOT, "specs", file)) });
  expect(reins.specs().map(({ id }) => `${id}.yaml`)).toEqual(files.sort());
});

test.each(["agent", "config"])("every field of the %s schema has a description", (name) => {
  const bare = [];
  JSON.parse(readFileSync(join(ROOT, `schema/${name}.schema.json`), "utf8"), (key, node) => {
    if (key === "properties") bare.push(...Object.keys(node).filter((field) => !node[field].description));
    return node;
  });
  expect(bare).toEqual([]);
});
