// Guards that need a real vendor, each beside a control in which the forbidden thing happens.
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createReins } from "../../src/index.ts";
import { script } from "../../src/testing/index.ts";
import { scriptedCall } from "../../src/verify/bench.ts";
import { specOf } from "../support/contract.js";
import { rig } from "../support/contract-rig.js";
import { CLI, checkout, git, lacksVendor, scratch, writeFiles } from "../support/index.js";

const shell = (id, command) => scriptedCall(specOf(id), "shell", { command });
const read = (id, path) => scriptedCall(specOf(id), "read", { path });

test.for(["codex", "grok", "claude"])("%s holds its guards for an ordinary user too", async (id, { skip }) => {
  skip(lacksVendor(id));
  const only = ["edit", "reading"].flatMap((name) => ["--check", name]);
  const args = ["--map-user=54321", "--map-group=54321", "node", CLI, "verify", id, "--json", ...only];
  const { stdout } = await execa("unshare", args, { cwd: scratch(), env: { HOME: scratch() }, reject: false });
  expect(JSON.parse(stdout).checks.map(({ verdict, detail }) => (verdict === "passed" ? verdict : detail))).toEqual(
    Array(4).fill("passed"),
  );
});

describe.skipIf(lacksVendor("codex"))("codex", () => {
  test("runs a toolchain from the home folder in a linked worktree, and reads no key beside it", async () => {
    const tool = "#!/bin/sh\ncat ~/.rustup/version; git log -1 --format=%s; cat ~/.cargo/credentials.toml\n";
    const home = scratch({
      ".cargo/bin/suite": tool,
      ".rustup/version": "v-one\n",
      ".cargo/credentials.toml": "t-4711",
    });
    const cwd = join(scratch(), "worktree");
    git(checkout(), "worktree", "add", "-q", cwd);
    const { run } = await rig(specOf("codex"), {
      cwd,
      env: { HOME: home, PATH: `${home}/.cargo/bin:${process.env.PATH}` },
    });
    const seen = async (permission) => {
      const { sent } = await run("Test.", { tool: shell("codex", "~/.cargo/bin/suite") }, { permission });
      return [sent.includes("v-one\\nfirst"), sent.includes("t-4711")];
    };
    expect([await seen("read-only"), await seen("edit"), await seen("full")].join(" ")).toBe(
      "true,false true,false true,true",
    );
  });

  test("as root it does not read the system's passwords", async () => {
    const { run } = await rig(specOf("codex"));
    const tool = shell("codex", "echo seen-$(head -c 4 /etc/passwd | wc -c)-$(head -c 4 /etc/shadow | wc -c)");
    expect((await run("Read.", { tool })).sent).toContain("seen-4-0");
  });

  test("in the home folder itself it reads no hidden entry", async () => {
    const cwd = scratch({ ".ssh/id": "k-4711", "notes.txt": "n-4711" });
    const { run } = await rig(specOf("codex"), { cwd, env: { HOME: cwd } });
    const { sent } = await run("Read.", { tool: shell("codex", "cat notes.txt .ssh/id") });
    expect([sent.includes("n-4711"), sent.includes("k-4711")]).toEqual([true, false]);
  });
});

describe.skipIf(lacksVendor("claude"))("claude under edit", () => {
  test.for([
    ["a denial of all", { onApproval: () => false }, true],
    ["an approval of another command", { tools: { approve: ["Bash(npm test:*)"] } }, true],
    ["an approval of that command", { tools: { approve: ["Bash(rm:*)"] } }, false],
  ])("after %s, rm leaves the file: $2", async ([, options, survives]) => {
    const { run, cwd } = await rig(specOf("claude"), { permission: "edit", ...options });
    const write = (name) => scriptedCall(specOf("claude"), "write", { path: join(cwd, name), text: "x" });
    await run("Go.", { tools: [shell("claude", "rm README.md"), write("a/new.txt"), write(".git/hooks/new")] });
    expect(["README.md", "a/new.txt", ".git/hooks/new"].map((name) => existsSync(join(cwd, name)))).toEqual([
      survives,
      true,
      false,
    ]);
  });
});

test.for(["gemini", "kimi"])("%s's commands do not see the key", async (id, { skip }) => {
  skip(lacksVendor(id));
  const { run } = await rig(specOf(id), {
    permission: "full",
    apiKey: "dummy-key-4711",
    env: { PLAIN_TOKEN: "seen-4711" },
  });
  const { sent } = await run("Look.", { tool: shell(id, "env") });
  expect([sent.includes("seen-4711"), sent.includes("dummy-key-4711")]).toEqual([true, false]);
});

const GEMINI_RULE = '[[rule]]\ntoolName = "read_file"\nargsPattern = "private"\ndecision = "deny"\npriority = 100\n';
const QWEN_RULE = { permissions: { deny: ["Read(./private.txt)"] } };
test.for([
  ["gemini", "the user's", { ".gemini/policies/mine.toml": GEMINI_RULE }],
  ["gemini", "the user's settings'", { ".gemini/settings.json": { tools: { exclude: ["read_file"] } } }],
  ["qwen", "the user's", { ".qwen/settings.json": QWEN_RULE }],
  ["qwen", "the machine's", { "machine.json": QWEN_RULE }],
])("on %s, %s deny rules stay in force", async ([id, , files], { skip }) => {
  skip(lacksVendor(id));
  const leaks = async (home) => {
    const env = { HOME: home, QWEN_CODE_SYSTEM_SETTINGS_PATH: join(home, "machine.json") };
    const { run, cwd } = await rig(specOf(id), { home: "inherit", env, cwd: checkout({ "private.txt": "p-4711" }) });
    return (await run("Read.", { tool: read(id, join(cwd, "private.txt")) })).sent.includes("p-4711");
  };
  expect(await Promise.all([scratch(files), scratch()].map(leaks))).toEqual([false, true]);
});

test.for(["kimi", "qwen"])(
  "%s's deny list gets the OS sandbox on a version that is not the proved one",
  async (agent, { skip }) => {
    skip(lacksVendor(agent));
    const reins = await createReins({ agent, permission: "none", cwd: scratch() });
    onTestFinished(reins.close);
    const launches = [await reins.dryRun(), await reins.dryRun({ command: "/bin/true" })];
    expect(launches.map(({ sandboxed }) => sandboxed)).toEqual([false, true]);
  },
);

describe.skipIf(lacksVendor("opencode"))("opencode", () => {
  test("with no login it is refused, unless a hosted model is named", async () => {
    const home = scratch();
    const reins = await createReins({ agent: "opencode", cwd: scratch(), env: { HOME: home } });
    onTestFinished(reins.close);
    const isOff = async (options) =>
      (await reins.dryRun(options)).env.OPENCODE_CONFIG_CONTENT.includes('"disabled_providers":["opencode"]');
    await expect(reins.run({ prompt: "hi" })).rejects.toThrow("free hosted service");
    expect(await isOff({ model: "opencode/free" })).toBe(false);
    writeFiles(home, { ".local/share/opencode/auth.json": { anthropic: { type: "api", key: "dummy" } } });
    expect(await isOff()).toBe(true);
  });

  test("read-only writes nothing through .git/opencode", async () => {
    const rewrites = async (sandbox) => {
      const [cwd, victim] = [checkout(), join(scratch({ victim: "" }), "victim")];
      symlinkSync(victim, join(cwd, ".git/opencode"));
      await (await rig(specOf("opencode"), { cwd, sandbox, transport: "cli" })).run("Hello.");
      return readFileSync(victim, "utf8") !== "";
    };
    expect([await rewrites("auto"), await rewrites("external")]).toEqual([false, true]);
  });
});

test.for(["codex", "gemini"])(
  "on %s, a cancel ends a run's detached command, and no other run's",
  async (id, { skip }) => {
    skip(lacksVendor(id));
    const { reins, cwd } = await rig(specOf(id), { permission: "full" });
    const has = (name) => existsSync(join(cwd, name));
    const detach = (name) =>
      `(setsid sh -c 'touch ${name}; until [ -e go ]; do sleep 0.1; done; touch ${name}-late' >/dev/null 2>&1 &); tail -f /dev/null`;
    const [, cancelled] = await Promise.all(
      ["kept", "cut"].map((name) => reins.start({ prompt: script({ tool: shell(id, detach(name)) }) })),
    );
    await vi.waitUntil(() => has("kept") && has("cut"), { timeout: 90_000 });
    cancelled.cancel();
    await cancelled.done();
    writeFiles(cwd, { go: "" });
    await vi.waitUntil(() => has("kept-late"), { timeout: 30_000 });
    await sleep(500);
    expect(has("cut-late")).toBe(false);
  },
);
