import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { script } from "../../src/testing/index.ts";
import { acmeReins, fakeBinary, runFake } from "../support/fake-vendor.js";
import { checkout, scratch } from "../support/index.js";

const ECHO = script({ echo: true });
const echo = async (reins, options) => JSON.parse((await reins.run({ prompt: ECHO, ...options })).text);
const cli = (fields) => ({ transports: { cli: fields } });
afterEach(() => vi.unstubAllEnvs());

test("fragments join in order, and `default` sends nothing", async () => {
  const reins = await acmeReins({ override: { extraArgs: ["--no-color"], ...cli({ lastArgs: ["--last"] }) } });
  const { args } = await echo(reins, { model: 'a "b" {cwd}', effort: "high", args: ["--mine"] });
  expect(args).toEqual([
    "run",
    "--json",
    "--no-write",
    "--model",
    'a "b" {cwd}',
    "--think",
    "3",
    "--no-color",
    "--mine",
    "--last",
  ]);
  expect((await echo(reins, { model: "default", effort: "default" })).args).not.toContain("--model");
});

test.each([
  [{ prompt: " \n" }, "invalid-option", "prompt is empty"],
  [{ prompt: undefined }, "invalid-option", "prompt is missing"],
  [{ prompt: "x".repeat((16 << 20) + 1) }, "invalid-option", "16 MiB"],
  [{ model: "--yes" }, "invalid-option", "would be read as a flag"],
  [{ resume: "-x" }, "invalid-option", "would be read as a flag"],
  [{ modle: "x" }, "invalid-option", 'Did you mean "model"'],
  [{ effort: "hihg" }, "invalid-option", 'Did you mean "high"'],
  [{ permission: "readonly" }, "invalid-option", 'Did you mean "read-only"'],
  [{ timeoutMs: 2 ** 32 }, "invalid-option", "timeoutMs"],
  [{ baseUrl: "localhost:80" }, "invalid-option", "http://"],
  [{ mcp: { s: {} } }, "invalid-option", "mcp.s needs"],
  [{ images: ["a.txt"] }, "invalid-option", "a.txt"],
  [{ home: "privte" }, "invalid-option", 'Did you mean "private"'],
  [{ fork: true }, "invalid-option", "fork needs resume"],
  [{ effort: "medium" }, "unsupported-option", "Supported: low, high"],
  [{ systemPrompt: "x" }, "unsupported-option", "systemPrompt"],
  [{ persist: false }, "unsupported-option", "persist: false"],
  [{ continue: true }, "unsupported-option", "History is unsupported"],
  [{ transport: "acp" }, "unsupported-option", "It has: cli"],
  [{ permission: "none" }, "uncontained", "read-only, edit, full"],
  [{ agent: "acne" }, "unknown-agent", 'Did you mean "acme"'],
])("refusal %#", async (options, code, words) => {
  const running = (await acmeReins()).run({ prompt: "hi", ...options });
  await expect(running).rejects.toMatchObject({ code, message: expect.stringContaining(words) });
});

test("a prompt in an argument stays text, and one that is too long is refused", async () => {
  const reins = await acmeReins({ override: cli({ prompt: { args: ["{prompt}"] } }) });
  expect((await reins.dryRun({ prompt: "--yes" })).args.at(-1)).toBe(" --yes");
  await expect(reins.run({ prompt: "x".repeat(200_000) })).rejects.toMatchObject({ code: "prompt-transport" });
});

test("the environment is an allowlist below full, and inheritEnv and env change it", async () => {
  for (const name of ["ACME_REGION", "UNRELATED", "OTHER", "ACME_NESTED", "https_proxy"]) vi.stubEnv(name, "1");
  const reins = await acmeReins({ override: { env: { drop: ["ACME_NESTED"] } } });
  const seen = async (options) =>
    Object.keys((await echo(reins, options)).env)
      .filter((name) => /^(ACME|UNREL|OTHER|https)/.test(name))
      .sort();
  expect(await seen()).toEqual(["ACME_REGION", "https_proxy"]);
  expect(await seen({ permission: "full" })).toEqual(["ACME_REGION", "OTHER", "UNRELATED", "https_proxy"]);
  expect(await seen({ permission: "full", inheritEnv: false })).toEqual(["ACME_REGION", "https_proxy"]);
  expect(await seen({ inheritEnv: ["OTHER"], env: { ACME_REGION: null } })).toEqual(["OTHER", "https_proxy"]);
});

test("a dry run names the key's variable and shows no secret", async () => {
  vi.stubEnv("ACME_API_KEY", "short");
  vi.stubEnv("DATABASE", "hunter2-hunter2");
  vi.stubEnv("HTTPS_PROXY", "http://me:proxy-password@127.0.0.1:9");
  const launch = await (await acmeReins()).dryRun({ permission: "full" });
  expect(launch).toMatchObject({ keyVariable: "ACME_API_KEY", transport: "cli", env: { ACME_API_KEY: "[redacted]" } });
  expect(JSON.stringify(launch)).not.toMatch(/hunter2|proxy-password/);
});

test("an endpoint loses its /v1, and always comes with a key so that no login is sent to it", async () => {
  const { env } = await echo(await acmeReins(), { baseUrl: "http://127.0.0.1:9/api/v1/" });
  expect([env.ACME_BASE_URL, env.ACME_API_KEY]).toEqual(["http://127.0.0.1:9/api", "no-key"]);
});

test("files merge, are private, and are gone afterwards", async () => {
  const override = cli({
    args: ["{dir}/a.toml"],
    files: { "a.toml": { list: [1], keep: true } },
    options: { model: { files: { "a.toml": { list: [2], model: "{model}" } } } },
  });
  const body =
    "const f = process.argv[2]; await say(text(JSON.stringify([f, fs.statSync(f).mode & 0o777, fs.readFileSync(f, 'utf8')])), END)";
  const [path, mode, content] = JSON.parse((await runFake(body, { override, model: 'x"\ny' })).text);
  expect([mode, content.trim(), existsSync(path)]).toEqual([
    0o600,
    'list = [ 1, 2 ]\nkeep = true\nmodel = "x\\"\\ny"',
    false,
  ]);
});

test("a setting that only a home can hold needs a key, and then leaves the user's home alone", async () => {
  const users = scratch();
  const override = {
    home: { env: "ACME_HOME", default: users, keep: ["chats/"] },
    ...cli({ options: { model: { args: null, homeFiles: { "s.json": { model: "{model}" } } } } }),
  };
  const body = `process.chdir(process.env.ACME_HOME); fs.appendFileSync("chats/log", "x");
    await say(text(fs.readFileSync("s.json") + fs.readFileSync("chats/log")), END)`;
  const reins = await acmeReins({ override, body, model: "m" });
  await expect(reins.run({ prompt: "hi" })).rejects.toMatchObject({
    code: "unsupported-option",
    message: expect.stringContaining("apiKey"),
  });
  await reins.run({ prompt: "hi", apiKey: "k" });
  expect((await reins.run({ prompt: "hi", apiKey: "k" })).text).toBe('{"model":"m"}xx');
  expect(existsSync(join(users, "s.json"))).toBe(false);
});

test("defusing changes only the tokens that the vendor would act on", async () => {
  const reins = await acmeReins({
    cwd: scratch({ secret: "", "a b.txt": "" }),
    override: cli({ defuse: { start: ["/"], mention: "@" } }),
  });
  const sent = async (text) =>
    (await echo(reins, { prompt: `${text} ${ECHO}` })).prompt.replace(` ${ECHO}`, "").replaceAll("\u200b", "¦");
  const diff = "@@ -1 +1 @@\n+@Override @types/node me@example.com @/no/such.file /x";
  expect(await sent(diff)).toBe(diff);
  expect(await sent(' /init @secret, @secret#L1 @"a b.txt" @a\\ b.txt (@/etc/passwd)')).toBe(
    '¦ /init @¦secret, @¦secret#L1 @¦"a b.txt" @¦a\\ b.txt (@¦/etc/passwd)',
  );
});

test("instruction files are passed on with their imports, but never from outside the checkout", async () => {
  const outside = scratch({ secret: "OUTSIDE", "r.md": "OUTSIDE" });
  const top = checkout({
    "AGENTS.md": `TOP @docs/more.md @${outside}/secret`,
    "docs/more.md": "MORE",
    "a/AGENTS.md": "INNER",
    "a/rules/deep/r.md": "RULE",
    "a/b/x": "",
  });
  symlinkSync(join(outside, "secret"), join(top, "a/b/AGENTS.md"));
  symlinkSync(outside, join(top, "rules"));
  const reins = await acmeReins({ cwd: join(top, "a/b"), override: cli({ instructions: ["AGENTS.md", "rules/"] }) });
  const { prompt } = await echo(reins);
  expect(prompt.match(/TOP|MORE|INNER|RULE|OUTSIDE/g)).toEqual(["TOP", "MORE", "INNER", "RULE"]);
  expect((await echo(reins, { projectSettings: true })).prompt).toBe(ECHO);
});

test("a flag that the installed version lacks is refused, once for each binary", async () => {
  const log = join(scratch(), "log");
  const program = (
    help,
  ) => `if (process.argv.includes("--help")) { fs.appendFileSync("${log}", "h"); console.log("${help}"); }
    else if (process.argv.includes("--version")) console.log("acme 0.9.1"); else await say(text("ok"), END);`;
  const command = fakeBinary(program("--json --[no-]write"));
  const reins = await acmeReins({ command, probe: undefined });
  for (const _ of [1, 2]) expect((await reins.run({ prompt: "hi" })).status).toBe("completed");
  expect(readFileSync(log, "utf8")).toBe("h");
  await expect(reins.run({ prompt: "hi", effort: "low" })).rejects.toMatchObject({
    code: "capability",
    message: expect.stringMatching(/0\.9\.1.*lacks --think/),
  });
  expect((await reins.run({ prompt: "hi", effort: "low", probe: false })).status).toBe("completed");
  const hiding = await acmeReins({ command, probe: undefined, override: cli({ probe: { hidden: ["--think"] } }) });
  expect((await hiding.run({ prompt: "hi", effort: "low" })).status).toBe("completed");
  writeFileSync(command, readFileSync(fakeBinary(program("--json --no-write --think"))));
  expect((await reins.run({ prompt: "hi", effort: "low" })).status).toBe("completed");
});
