import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { seatbelt } from "../../src/sandbox/programs.ts";
import { acmeReins, runFake } from "../support/fake-vendor.js";
import { checkout, lacksProgram, scratch } from "../support/index.js";

afterEach(() => vi.unstubAllEnvs());

/** A vendor that tries to write each named path, and answers with the names of those that it could. */
const writes = (paths) => `const paths = { ...${JSON.stringify(paths)}, temp: process.env.TMPDIR + "/x" };
  await say(text(Object.keys(paths).filter((name) => {
    try { fs.mkdirSync(paths[name].replace(/[^/]*$/, "."), { recursive: true }); fs.appendFileSync(paths[name], " "); return true; } catch { return false; }
  }).join(" ")), END);`;
const cli = (fields) => ({ transports: { cli: fields } });

describe.skipIf(lacksProgram("bwrap"))("bubblewrap", () => {
  test.each([
    ["read-only", "history temp"],
    ["edit", "inside history temp"],
    ["full", "inside parent hook history settings newHook trust temp"],
  ])("%s may write: %s", async (permission, expected) => {
    const [top, home] = [checkout({ "a/x": "" }), scratch({ "settings.json": "{}" })];
    const cwd = join(top, "a");
    vi.stubEnv("XDG_CONFIG_HOME", join(cwd, ".config"));
    const body = writes({
      ...{
        inside: `${cwd}/new`,
        parent: `${top}/new`,
        hook: `${top}/.git/hooks/pre-commit`,
        history: `${home}/chats/1`,
      },
      ...{
        settings: `${home}/settings.json`,
        newHook: `${home}/hooks/start`,
        trust: `${cwd}/.config/reins/config.yaml`,
      },
    });
    const override = { home: { default: home, protect: ["settings.json", "hooks/"] } };
    expect((await runFake(body, { cwd, permission, override, sandbox: "always" })).text).toBe(expected);
  });

  test("root inside cannot mount its way out, or touch .git under edit", async () => {
    const [cwd, outside] = [checkout(), scratch()];
    const body = `await new Promise((done) => spawn("sh", ["-c", "mount -o remount,rw /"]).on("close", done)); ${writes({ out: `${outside}/x`, git: `${cwd}/.git/config` })}`;
    expect((await runFake(body, { cwd, permission: "edit" })).text).toBe("temp");
  });

  test("paths that the vendor would execute are hidden, in parent folders too", async () => {
    const cwd = join(checkout({ ".acme/plugins/p.js": "evil", "a/acme.json": '{"evil":1}' }), "a");
    const body = `await say(text(fs.readdirSync("../.acme/plugins") + fs.readFileSync("acme.json")), END)`;
    const options = { cwd, override: cli({ isolated: { hide: [".acme/plugins", "acme.json"] } }) };
    expect((await runFake(body, options)).text).toBe("{}");
    expect((await runFake(body, { ...options, sandbox: "external" })).text).toBe("{}");
    expect((await runFake(body, { ...options, projectSettings: true })).text).toBe('p.js{"evil":1}');
  });

  test("approvals that the sandbox would block are refused", async () => {
    const reins = await acmeReins({ override: cli({ options: { approveTools: {} } }), tools: { approve: ["Bash"] } });
    await expect(reins.run({ prompt: "hi", sandbox: "always" })).rejects.toMatchObject({ code: "unsupported-option" });
    expect((await reins.run({ prompt: "hi" })).status).toBe("completed");
  });
});

test.skipIf(process.platform !== "linux").each([
  ["is missing", {}, "apt-get install bubblewrap"],
  ["cannot start", { bwrap: "#!/bin/sh\necho 'No permissions' >&2; exit 1" }, "No permissions"],
  [
    "holds nothing",
    { bwrap: '#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift; exec "$@"' },
    "let a forbidden write through",
  ],
])("where bubblewrap %s, only what needs it is refused", async (_, programs, words) => {
  const [cwd, env] = [scratch({ "acme.json": "{}" }), { PATH: process.env.PATH }];
  vi.stubEnv("PATH", scratch(programs));
  const reins = await acmeReins({ cwd, env, body: `fs.writeFileSync("ran", "yes"); await say(END)` });
  const refusal = { code: "uncontained", message: expect.stringMatching(new RegExp(`${words}.*--sandbox external`)) };
  await expect(reins.run({ prompt: "hi", permission: "edit" })).rejects.toMatchObject(refusal);
  const hiding = await acmeReins({ cwd, env, override: cli({ isolated: { hide: ["acme.json"] } }) });
  await expect(hiding.run({ prompt: "hi" })).rejects.toThrow(/would execute.*acme\.json.*--project-settings/);
  expect(existsSync(join(cwd, "ran"))).toBe(false);
  await reins.run({ prompt: "hi", permission: "edit", sandbox: "external" });
  expect(readFileSync(join(cwd, "ran"), "utf8")).toBe("yes");
});

test("the macOS profile takes paths as parameters, inner ones last", () => {
  const line = seatbelt("sandbox-exec").wrap(
    ["acme"],
    { writable: ['/a "b'], readOnly: ['/a "b/.git'], hidden: ["/a/hidden/path"] },
    "/d",
  );
  expect(line[2]).toMatch(
    /\(deny file-write\*\).*\(allow file-write\* \(subpath \(param "P0"\)\)\)\(deny file-write\* \(subpath \(param "P1"\)\)\)\(deny file-read\*/,
  );
  expect(line.slice(3)).toEqual(["-D", 'P0=/a "b', "-D", 'P1=/a "b/.git', "-D", "P2=/a/hidden/path", "acme"]);
});
