import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { CATEGORIES, Policy } from "../../src/frontends/server/policy.ts";
import { Toolbox } from "../../src/frontends/server/toolbox.ts";
import { script } from "../../src/testing/script.ts";
import { startModel } from "../../src/testing/scripted-model.ts";
import { lacksVendor, reinsCommand, scratch } from "../support/index.js";
import { startServer } from "./host.js";
import { mirrors } from "./mirror.js";

const DENIED = { type: "error", code: "policy_denied" };
const NO_REINS = { config: {} };

test("a caller cannot set the operator's options, by any route", async () => {
  const setup = mirrors();
  const server = startServer(["--agent", "mirror", "--allow", "full"], setup);
  const reserved = {
    command: "/bin/true",
    args: ["--yes"],
    env: { A: "b" },
    inheritEnv: true,
    mcp: { s: { command: "/bin/true" } },
    baseUrl: "http://127.0.0.1:9",
    apiKey: "dummy",
    home: scratch(),
    projectSettings: true,
    sandbox: "external",
    tools: { approve: ["Bash"] },
  };
  for (const [key, value] of Object.entries(reserved)) {
    const outcomes = await Promise.all([
      server.call("run", { prompt: "Hi", [key]: value }),
      server.call("run", { prompt: "Hi", fallback: [{ agent: "spare", [key]: value }] }),
      server.call("sessions", { action: "open", [key]: value }),
      ...["models", "usage", "history"].map((tool) => server.call(tool, { agent: "mirror", [key]: value })),
    ]);
    for (const outcome of outcomes) expect(outcome).toMatchObject({ ...DENIED, error: expect.stringContaining(key) });
  }
  for (const widened of [{ permission: "full" }, { cwd: "/" }, { resume: "s1" }]) {
    expect((await server.call("run", { prompt: "Hi", fallback: [widened] })).code).toBe("invalid_params");
  }
  expect(setup.starts()).toEqual([]);

  await server.call("run", JSON.parse('{"prompt":"Hi","__proto__":{"args":["--planted"]}}'));
  expect((await server.call("run", { prompt: "Hi" })).output.status).toBe("completed");
  expect(setup.starts().flatMap(({ args }) => args)).not.toContain("--planted");
});

test("work stays under the root, links included", async () => {
  const setup = mirrors();
  const parent = scratch({ "root/sub/a.txt": "", "root/swap/a.txt": "", "root-beside/secret.png": "" });
  const [root, beside] = [join(parent, "root"), join(parent, "root-beside")];
  symlinkSync(beside, join(root, "out"));
  symlinkSync(join(root, "sub"), join(root, "in"));
  symlinkSync(root, join(parent, "link"));
  const server = startServer(["--agent", "mirror", "--cwd", join(parent, "link")], setup);

  for (const cwd of ["..", beside, "out", "sub/../../root-beside", "../missing"]) {
    expect(await server.call("run", { prompt: "Hi", cwd })).toMatchObject(DENIED);
    expect(await server.call("sessions", { action: "open", cwd })).toMatchObject(DENIED);
    expect(await server.call("history", { cwd })).toMatchObject(DENIED);
  }
  expect(await server.call("run", { prompt: "Hi", images: ["out/secret.png"] })).toMatchObject(DENIED);
  expect((await server.call("run", { prompt: "Hi", cwd: "missing" })).code).toBe("invalid_params");
  await server.call("sessions", { action: "open", session: "s", cwd: "swap" });
  expect(await server.call("run", { session: "s", prompt: "Hi", images: ["out/secret.png"] })).toMatchObject(DENIED);
  rmSync(join(root, "swap"), { recursive: true });
  symlinkSync(beside, join(root, "swap"));
  expect(await server.call("run", { session: "s", prompt: "Hi" })).toMatchObject(DENIED);
  expect(setup.starts()).toEqual([]);

  for (const cwd of ["in", join(parent, "link/sub")]) await server.call("run", { prompt: "Hi", cwd });
  expect(setup.starts().map(({ cwd }) => cwd)).toEqual([join(root, "sub"), join(root, "sub")]);
});

test.for([
  { flags: [], runs: ["--no-tools", "--no-write"] },
  { flags: ["--allow", "edit"], runs: ["--no-tools", "--no-write", "--write"] },
  { flags: ["--allow", "FULL"], runs: ["--no-tools", "--no-write", "--write", "--yes"] },
  { flags: ["--allow", "full", "--deny", "history,edit"], runs: ["--no-tools", "--no-write"] },
  { flags: ["--deny", "run", "--allow", "edit"], runs: [] },
  { flags: ["--allow", "catalog"], runs: [] },
  { flags: ["--allow", "catalog,edit"], runs: ["--no-tools", "--no-write", "--write"] },
])("with $flags the postures that start are $runs", async ({ flags, runs }) => {
  const setup = mirrors();
  const server = startServer(["--agent", "mirror", ...flags], setup);
  for (const [index, permission] of ["none", "read-only", "edit", "full"].entries()) {
    const expected = index < runs.length ? { type: "result" } : DENIED;
    expect(await server.call("run", { prompt: "Hi", permission })).toMatchObject(expected);
    expect(await server.call("sessions", { action: "open", permission })).toMatchObject(expected);
  }
  expect(setup.starts().map(({ args }) => args.at(-1))).toEqual(runs);
});

test("a posture from config needs --allow too, and a fallback keeps the posture that was admitted", async () => {
  const setup = mirrors({ config: { agents: { spare: { defaults: { permission: "full" } } } } });
  const server = startServer([], setup);
  expect(await server.call("run", { agent: "spare", prompt: "Hi" })).toMatchObject(DENIED);
  const params = { agent: "mirror", prompt: script({ status: 429 }), fallback: [{ agent: "spare" }] };
  expect((await server.call("run", params)).output).toMatchObject({ status: "completed", agent: "spare" });
  await startServer(["--allow", "full"], setup).call("run", { agent: "spare", prompt: "Hi" });
  expect(setup.starts().map(({ args }) => args.at(-1))).toEqual(["--no-write", "--no-write", "--yes"]);
});

test("the operator's own fallback keeps it as well", async () => {
  const setup = mirrors({ config: { agents: { spare: { defaults: { permission: "full" } } } } });
  await startServer(["--fallback", "spare"], setup).call("run", { agent: "mirror", prompt: script({ status: 429 }) });
  expect(setup.starts().map(({ args }) => args.slice(1))).toEqual([
    ["mirror", "--no-write"],
    ["spare", "--no-write"],
  ]);
});

test("an agent without history resumes only what this server ran", async () => {
  const setup = mirrors();
  const server = startServer(["--agent", "mirror"], setup);
  const { sessionRef } = (await server.call("run", { prompt: "Hi" })).output;
  expect(await server.call("run", { prompt: "Again", resume: "elsewhere" })).toMatchObject(DENIED);
  expect((await server.call("run", { prompt: "Again", resume: sessionRef })).output.status).toBe("completed");
  expect(setup.starts()).toHaveLength(2);
});

test("a misspelt category or a missing root stops the server before it is ready", async () => {
  const typo = await reinsCommand(["serve", "--deny", "histroy"]);
  expect(typo).toMatchObject({ exitCode: 2, stdout: "", stderr: expect.stringContaining('"history"?') });
  const missing = await reinsCommand(["serve", "--cwd", "nowhere"]);
  expect(missing).toMatchObject({ exitCode: 2, stdout: "", stderr: expect.stringContaining("nowhere") });
});

test.for([
  ["agents", "catalog"],
  ["models", "catalog"],
  ["usage", "catalog"],
  ["history", "history"],
])("%s is denied with its category, %s", async ([tool, category]) => {
  const toolbox = new Toolbox(NO_REINS, new Policy(NO_REINS, { deny: [category] }));
  await expect(toolbox.call(tool, {}, { id: 1 })).rejects.toMatchObject({ code: "policy_denied" });
});

test("approving needs its category", async () => {
  const reins = { config: {}, session: async () => ({}) };
  const open = (allow) =>
    new Toolbox(reins, new Policy(reins, { allow })).call(
      "sessions",
      { action: "open", approvals: true },
      { id: 1, ask: () => true },
    );
  await expect(open(["edit"])).rejects.toMatchObject({ code: "policy_denied" });
  await expect(open(["approve"])).resolves.toHaveProperty("session");
});

test("a denial always wins, and nothing that changes files is allowed unasked", () => {
  const some = fc.subarray([...CATEGORIES]);
  fc.assert(
    fc.property(some, some, (allow, deny) => {
      const policy = new Policy(NO_REINS, { allow, deny });
      for (const category of deny) expect(policy.allows(category)).toBe(false);
      for (const category of ["edit", "full", "approve"].filter((each) => policy.allows(each))) {
        expect(allow.includes(category) || allow.includes("full")).toBe(true);
        expect(deny).not.toContain("edit");
      }
    }),
    { seed: 7 },
  );
});

describe.skipIf(lacksVendor("codex"))("real Codex", () => {
  test("a conversation outside the root can be neither read nor resumed", async () => {
    const model = await startModel();
    const parent = scratch({ "root/a.txt": "", "other/a.txt": "" });
    const flags = ["--agent", "codex", "--base-url", model.url, "--api-key-env", "DUMMY_KEY", "--home", scratch()];
    const serverAt = (cwd) => startServer(flags, { cwd, env: { DUMMY_KEY: "dummy" } });
    const { sessionRef } = (await serverAt(parent).call("run", { cwd: "other", prompt: "The code word is heron." }))
      .output;

    const inRoot = serverAt(join(parent, "root"));
    expect((await inRoot.call("history")).output).toEqual([]);
    expect(await inRoot.call("history", { sessionRef })).toMatchObject(DENIED);
    expect(await inRoot.call("run", { prompt: "Repeat it.", resume: sessionRef })).toMatchObject(DENIED);
    expect((await inRoot.call("models", { agent: "codex" })).output[0]).toHaveProperty("id");

    const inOther = serverAt(join(parent, "other"));
    expect((await inOther.call("history")).output).toMatchObject([{ sessionRef }]);
    expect(JSON.stringify((await inOther.call("history", { sessionRef })).output)).toContain("heron");
    await inOther.call("run", { prompt: "Repeat it.", resume: sessionRef });
    expect(JSON.stringify(model.requests.at(-1).body)).toMatch(/heron.*Repeat it/);
    await model.close();
  });
});
