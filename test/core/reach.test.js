import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { acmeReins, runFake } from "../support/fake-vendor.js";
import { checkout, git, lacksProgram, scratch, writeFiles } from "../support/index.js";

afterEach(() => vi.unstubAllEnvs());

/** A vendor that runs each shell line, and answers with the names of those that succeeded. */
const tries = (lines) => `const { spawnSync } = await import("node:child_process");
  const lines = Object.entries(${JSON.stringify(lines)});
  await say(text(lines.filter(([, line]) => spawnSync("sh", ["-c", line]).status === 0).map(([name]) => name).join(" ") || "nothing"), END);`;
const shows = (path) => `grep -q secret ${path}`;

/** What succeeds in the OS sandbox, and in the control without it. */
async function withAndWithout(lines, options) {
  const outcomes = [];
  for (const sandbox of ["always", "external"])
    outcomes.push((await runFake(tries(lines), { sandbox, ...options })).text);
  return outcomes;
}

function userHome(files) {
  const home = scratch(files);
  vi.stubEnv("HOME", home);
  return home;
}

describe.skipIf(lacksProgram("bwrap"))("reading", () => {
  test("the checkout and what the caller names, and nothing else of the user's", async () => {
    const home = userHome({ ".ssh/id": "secret", "notes.txt": "secret", ".local/state/reins/trust.json": "secret" });
    const [top, named] = [checkout({ "a/x": "", "top.txt": "secret" }), scratch({ "lib.txt": "secret" })];
    symlinkSync(join(home, ".ssh/id"), join(top, "link"));
    const lines = {
      ...{ checkout: shows("../top.txt"), named: shows(`${named}/lib.txt`), changeNamed: `touch ${named}/new` },
      ...{ key: shows("~/.ssh/id"), link: shows("../link"), notes: shows("~/notes.txt") },
      ...{ state: shows("~/.local/state/reins/trust.json"), host: `grep -q PATH= /proc/${process.pid}/environ` },
    };
    const options = { cwd: join(top, "a"), policy: { allowRead: [named] } };
    expect(await withAndWithout(lines, options)).toEqual(["checkout named", Object.keys(lines).join(" ")]);
  });

  test("a path in policy.allowRead that is missing, or that the vendor cannot be given, is refused", async () => {
    const reins = await acmeReins();
    const run = (path) => reins.run({ prompt: "hi", policy: { allowRead: [path] } });
    await expect(run("../no-such")).rejects.toThrow(/policy.allowRead names .*no-such, which does not exist/);
    await expect(run(scratch())).rejects.toThrow("does not support policy.allowRead");
  });

  test("toolchains under the home folder run, without their registry tokens", async () => {
    const tool = (file) => `#!/bin/sh\nexec cat ~/${file}\n`;
    const home = userHome({
      ...{ ".nvm/versions/node/v1/bin/npmx": tool(".nvm/versions/node/v1/lib/a"), ".nvm/versions/node/v1/lib/a": "" },
      ...{ ".cargo/bin/cargox": tool(".rustup/settings.toml"), ".rustup/settings.toml": "" },
      ...{ ".pyenv/shims/pytestx": tool(".pyenv/versions/3/a"), ".pyenv/versions/3/a": "" },
      ...{ "sdk/bin/linked": tool("sdk/lib/a"), "sdk/lib/a": "", ".local/bin/.keep": "" },
      ...{ ".cargo/credentials.toml": "secret", ".local/share/other/auth.json": "secret" },
    });
    symlinkSync(join(home, "sdk/bin/linked"), join(home, ".local/bin/linked"));
    const folders = [".nvm/versions/node/v1/bin", ".cargo/bin", ".pyenv/shims", ".local/bin", ""];
    vi.stubEnv("PATH", [...folders.map((folder) => join(home, folder)), process.env.PATH].join(":"));
    const lines = { nvm: "npmx", cargo: "cargox", pyenv: "pytestx", linked: "linked" };
    Object.assign(lines, { token: shows("~/.cargo/credentials.toml"), login: shows("~/.local/share/other/auth.json") });
    expect(await withAndWithout(lines)).toEqual(["nvm cargo pyenv linked", "nvm cargo pyenv linked token login"]);
  });

  test("git works in a linked worktree, and a forged .git opens nothing", async () => {
    const [main, worktree] = [checkout({ "a.txt": "" }), join(scratch(), "worktree")];
    git(main, "worktree", "add", "-q", worktree);
    writeFiles(main, { ".env": "secret" });
    const lines = { log: "git log -1 && git status", main: shows(`${main}/.env`) };
    expect(await withAndWithout(lines, { cwd: worktree })).toEqual(["log", "log main"]);
    const forged = scratch({ ".git": `gitdir: ${main}/.git/worktrees/worktree\n` });
    expect(await withAndWithout({ config: `cat ${main}/.git/config` }, { cwd: forged })).toEqual(["nothing", "config"]);
  });

  test("in the home folder itself, hidden entries stay hidden whoever holds the posture", async () => {
    const cwd = userHome({ ".ssh/id": "secret", ".npmrc": "secret", "notes.txt": "secret" });
    const body = tries({ notes: shows("notes.txt"), key: shows(".ssh/id"), npm: shows(".npmrc") });
    expect((await runFake(body, { cwd })).text).toBe("notes");
    expect((await runFake(body, { cwd, policy: { allowRead: [".npmrc"] } })).text).toBe("notes npm");
    expect((await runFake(body, { cwd, sandbox: "external" })).text).toBe("notes key npm");
  });

  test("the vendor keeps its login, a cloud login that its spec exposes, and a file that its variable names", async () => {
    const home = userHome({
      ".acme/auth.json": "secret",
      ".cloud/sso": "secret",
      "keys/sa.json": "secret",
      "keys/b": "secret",
    });
    const override = { home: { default: "~/.acme" }, transports: { cli: { expose: ["~/.cloud"] } } };
    const lines = {
      own: shows("~/.acme/auth.json"),
      renew: "echo secret > ~/.acme/auth.json",
      cloud: shows("~/.cloud/sso"),
    };
    Object.assign(lines, { named: shows("$ACME_CREDENTIALS"), beside: shows("~/keys/b") });
    vi.stubEnv("ACME_CREDENTIALS", join(home, "keys/sa.json"));
    expect((await runFake(tries(lines), { override, sandbox: "always" })).text).toBe("own renew cloud named");
  });
});

describe.skipIf(lacksProgram("bwrap"))("writing", () => {
  test("no .git under cwd can be changed: nested, a submodule's, or one kept under another name", async () => {
    const cwd = checkout();
    git(cwd, "init", "-q", "deep/nested");
    git(cwd, "init", "-q", "--separate-git-dir", join(cwd, "store"), "apart");
    git(cwd, "-c", "protocol.file.allow=always", "submodule", "add", "-q", checkout(), "module");
    const paths = [
      "plain",
      ".git/config",
      "deep/nested/.git/config",
      "store/config",
      "module/.git",
      ".git/modules/module/config",
    ];
    const lines = Object.fromEntries(paths.map((path) => [path, `echo >> ${path}`]));
    expect(await withAndWithout(lines, { cwd, permission: "edit" })).toEqual(["plain", paths.join(" ")]);
  });

  test("a new .git that would run a command is renamed, and a plain one is left", async () => {
    const body = tries({
      made: "git init -q plain && git init -q bad && git -C bad config core.fsmonitor 'touch pwned'",
    });
    const statusRuns = async (sandbox) => {
      const cwd = checkout();
      const { ofType } = await runFake(body, { cwd, permission: "edit", sandbox });
      git(join(cwd, "bad"), "status");
      return [existsSync(join(cwd, "bad/pwned")), existsSync(join(cwd, "plain/.git")), ofType("notice").length];
    };
    expect([await statusRuns("auto"), await statusRuns("external")]).toEqual([
      [false, true, 1],
      [true, true, 0],
    ]);
  });

  test.each(["~/.acme", "~"])(
    "a home at %s that its spec does not describe keeps state, and takes no code",
    async (place) => {
      const after = async (sandbox) => {
        const home = userHome({ ".acme/settings.json": "{}", ".acme/history.jsonl": "", ".bashrc": "" });
        const body = tries({
          ...{
            settings: "echo x > ~/.acme/settings.json",
            rc: "echo x > ~/.bashrc",
            history: "echo x > ~/.acme/history.jsonl",
          },
          ...{
            hook: "mkdir ~/.acme/hooks && touch ~/.acme/hooks/a",
            session: "mkdir ~/.acme/sessions && touch ~/.acme/sessions/1",
          },
        });
        await runFake(body, { sandbox, override: { home: { default: place } } });
        const written = [".acme/settings.json", ".bashrc", ".acme/history.jsonl"].filter(
          (name) => readFileSync(join(home, name), "utf8") === "x\n",
        );
        return [written.join(), readdirSync(join(home, ".acme"), { recursive: true }).sort().join()];
      };
      expect(await after("always")).toEqual([".acme/history.jsonl", "history.jsonl,sessions,sessions/1,settings.json"]);
      expect((await after("external")).join()).toMatch(/settings.json,.bashrc.*hooks\/a/);
    },
  );

  test("a lock can be made in a layered folder, and does not last", async () => {
    const home = userHome({ "notes.txt": "secret" });
    mkdirSync(join(home, ".acme"));
    const body = tries({ inner: "mkdir ~/.acme/renew.lock", outer: "mkdir ~/.acme.lock", notes: shows("~/notes.txt") });
    const run = (layered) =>
      runFake(body, { sandbox: "always", override: { home: { default: "~/.acme", writable: [], layered } } });
    expect([(await run(["./", "~"])).text, (await run([])).text]).toEqual(["inner outer", "nothing"]);
    expect(readdirSync(home, { recursive: true }).sort()).toEqual([".acme", "notes.txt"]);
  });

  test("what a spec says it executes is hidden, unless the transport isolates it", async () => {
    const options = { cwd: checkout({ "acme.json": "secret" }), override: { executes: ["acme.json"] } };
    const body = tries({ loaded: shows("acme.json") });
    const isolating = { ...options.override, transports: { cli: { isolated: { args: ["--safe"] } } } };
    expect((await runFake(body, options)).text).toBe("nothing");
    expect((await runFake(body, { ...options, override: isolating })).text).toBe("loaded");
  });

  test("a posture that both hold still takes approvals, which stay inside cwd", async () => {
    const outside = scratch({ a: "secret" });
    const override = {
      transports: { cli: { options: { approveTools: {} }, permissions: { "read-only": { enforcedBy: "both" } } } },
    };
    const body = tries({ inside: "touch new", git: "touch .git/new", outside: shows(`${outside}/a`) });
    expect((await runFake(body, { override, cwd: checkout() })).text).toBe("nothing");
    expect((await runFake(body, { override, cwd: checkout(), tools: { approve: ["Bash"] } })).text).toBe("inside");
  });
});
