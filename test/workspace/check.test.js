import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { acmeReins } from "../support/fake-vendor.js";
import { checkout, lacksProgram, observe, processesWith, scratch, writeFiles } from "../support/index.js";
import { editor, ownFolders, sh, summary, treeOf } from "./support.js";

beforeEach(() => void ownFolders());

describe.skipIf(lacksProgram("bwrap"))("a check", () => {
  const counts = (cwd) => sh(cwd, "echo x >> count");

  test.each(["in-place", "copy"])(
    "%s: its output goes back until it passes, and what it writes is not told",
    async (workspace) => {
      const { reins, fake, promptFor } = await editor({ workspace });
      const check =
        'echo x >> report; echo y >> README.md; echo "there are $(wc -l < count)" >&2; [ $(wc -l < count) = 2 ]';
      const result = await observe(reins, { cwd: checkout(), prompt: promptFor(counts), check });
      expect(result).toMatchObject({
        status: "completed",
        usage: { outputTokens: 14 },
        check: { passed: true, attempts: 2, exitCode: 0, output: "there are 2\n" },
      });
      expect(result.changes.files).toEqual([{ path: "count", status: "added", additions: 2, deletions: 0 }]);
      expect(fake.calls[1]).toMatchObject({
        prompt: expect.stringContaining("```\nthere are 1\n```"),
        earlier: [fake.calls[0].prompt],
      });
      const told = result.events
        .filter(({ type }) => /^(check|session)/.test(type))
        .map(({ type, text, passed }) => text ?? passed ?? type);
      expect(told).toEqual([
        "session.started",
        "check.started",
        "there are 1\n",
        false,
        "check.started",
        "there are 2\n",
        true,
        "session.ended",
      ]);
    },
  );

  test("that keeps failing fails the run, and no fallback follows", async () => {
    const { edit } = await editor({ workspace: "copy", fallback: [{ agent: "spare" }] });
    const result = await edit(checkout(), counts, { check: "exit 3" });
    expect(result).toMatchObject({
      agent: "fake",
      status: "failed",
      error: { kind: "check-failed" },
      check: { passed: false, attempts: 3, exitCode: 3 },
    });
    expect(result.changes.files[0].additions).toBe(3);
  });

  test("is not run after a failed turn, and as a default not for a review", async () => {
    const { edit } = await editor({ check: "false" });
    const results = [
      await edit(checkout(), () => ({ error: { kind: "crashed" } })),
      await edit(checkout(), () => {}, { permission: "read-only" }),
      await edit(checkout(), () => {}, { check: false }),
    ];
    expect(results.map(({ status, check }) => [status, check])).toEqual([
      ["failed", undefined],
      ["completed", undefined],
      ["completed", undefined],
    ]);
  });

  test("its own limit, the run's, a cancel and the budget each end the loop, and leave no process", async () => {
    const [{ edit }, cancel, mark] = [await editor(), new AbortController(), "sleep 98765"];
    const command = `setsid ${mark} & echo begun; ${mark}`;
    const own = await edit(checkout(), counts, { check: { command, attempts: 1, timeoutMs: 500 } });
    expect(own).toMatchObject({
      error: { kind: "check-failed" },
      check: { exitCode: null, output: expect.stringContaining("stopped after 500 ms") },
    });
    expect(await edit(checkout(), counts, { check: command, timeoutMs: 3000, sandbox: "external" })).toMatchObject({
      status: "timeout",
    });
    const onEvent = ({ type }) => type === "check.output" && cancel.abort();
    const cancelled = await edit(checkout(), counts, { check: command, signal: cancel.signal, onEvent });
    expect([cancelled.status, summary(cancelled)]).toEqual(["cancelled", ["added count"]]);
    expect((await edit(checkout(), counts, { check: `${mark} &`, sandbox: "external" })).status).toBe("completed");
    expect(processesWith(mark)).toEqual([]);
    const spent = await (await editor({ budget: { tokens: 200 } })).edit(checkout(), counts, {
      check: { command: "false", attempts: 9 },
    });
    expect(spent).toMatchObject({
      error: { kind: "budget-exceeded" },
      check: { attempts: 2 },
      usage: { totalTokens: 254 },
    });
  });

  test("is held to the posture, with no secret and no network", async () => {
    const server = createServer((_, response) => response.end());
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close());
    const home = scratch({ ".ssh/key": "private" });
    vi.stubEnv("HOME", home);
    vi.stubEnv("DEPLOY_TOKEN", "ghp_a1B2c3D4e5");
    const { edit } = await editor({ apiKey: "sk-a1B2c3D4e5", env: { MODE: "test", OTHER_API_KEY: "sk-z9Y8x7W6v5" } });
    const tries = {
      writes: "echo > mine",
      git: "echo > .git/x",
      reads: "cat ~/.ssh/key",
      secret: "env | grep -E 'a1B2c3|z9Y8x7'",
      plain: '[ "$MODE" = test ]',
      scratch: "echo > ~/x && echo > /tmp/reins-check-x && rm /tmp/reins-check-x && mktemp",
      network: `node -e 'fetch("http://127.0.0.1:${server.address().port}")'`,
      loopback: `node -e 'const s = http.createServer((_, r) => r.end()).listen(0, () => fetch("http://127.0.0.1:" + s.address().port).then(() => process.exit()))'`,
    };
    const check = `${Object.entries(tries)
      .map(([name, line]) => `(${line}) >/dev/null 2>&1 && echo ${name}`)
      .join("\n")}\ntrue`;
    const succeeds = async (options) =>
      (await edit(checkout(), () => {}, { check, ...options })).check.output.trim().split("\n");
    expect(await succeeds()).toEqual(["writes", "plain", "scratch", "loopback"]);
    expect(existsSync(join(home, "x"))).toBe(false);
    expect(await succeeds({ permission: "read-only", policy: { network: true } })).toEqual([
      "plain",
      "scratch",
      "network",
      "loopback",
    ]);
    expect(await succeeds({ permission: "full" }), "control").toEqual(
      Object.keys(tries).filter((name) => name !== "secret"),
    );
    expect(sh(home, `${tries.secret}`), "control").toContain("DEPLOY_TOKEN");
  });

  test("on a copy finds the copy's own programs, and cannot plant a repository that runs code", async () => {
    const cwd = checkout({ "bin/verdict": "#!/bin/sh\nexit 1" });
    vi.stubEnv("PATH", `${cwd}/bin:${process.env.PATH}`);
    const { edit } = await editor();
    const mended = await edit(cwd, (copy) => writeFiles(copy, { "bin/verdict": "#!/bin/sh\ngit log -1 --format=%s" }), {
      workspace: "copy",
      check: "verdict",
    });
    expect(mended.check).toMatchObject({ passed: true, output: "first\n" });
    await edit(cwd, () => {}, { check: "git init -q sub && git -C sub config core.fsmonitor evil" });
    expect(Object.keys(treeOf(cwd)).some((path) => path.startsWith("sub/.git.disarmed-"))).toBe(true);
  });

  test("tells the task again to a vendor that cannot go on with a conversation", async () => {
    const override = { transports: { cli: { options: { resume: null } } } };
    const body = 'await say(START, text(fs.readFileSync(0, "utf8")), END);';
    const reins = await acmeReins({ override, body, cwd: checkout(), permission: "edit" });
    const { text } = await reins.run({
      prompt: "The task.",
      check: "test -e once || { touch once; echo broken; false; }",
    });
    expect(text).toMatch(/^The task\..*You answered:.*broken/s);
  });
});

test("without an OS sandbox a check is refused, unless the caller needs none", async () => {
  vi.stubEnv("PATH", scratch());
  const { edit } = await editor({ check: "exit 0" });
  await expect(edit(scratch(), () => {})).rejects.toMatchObject({
    code: "uncontained",
    message: expect.stringMatching(/^The check runs code/),
  });
  for (const options of [{ sandbox: "external" }, { permission: "full" }])
    expect((await edit(scratch(), () => {}, options)).check.passed).toBe(true);
  for (const check of ["", " ", true, { attempts: 2 }, { command: "x", attempts: 0 }])
    await expect(
      edit(scratch(), () => {}, { check }),
      JSON.stringify(check),
    ).rejects.toMatchObject({ code: "invalid-option" });
});
