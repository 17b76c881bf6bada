// Trouble on the side of the program that uses Reins.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import esbuild from "esbuild";
import { execa } from "execa";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createReins } from "../../src/index.ts";
import { atOnce, findTree, inSlices } from "../../src/process/tree.ts";
import { ACME_SPEC, acmeProject } from "../support/acme.js";
import { fakeBinary } from "../support/fake-vendor.js";
import { CLI, lacksProgram, processesWith, ROOT, reinsCommand, scratch } from "../support/index.js";

const WAIT = { timeout: 30_000 };
const SPEC = JSON.stringify(ACME_SPEC);

/** A program that does `work` with a `reins` whose vendor is `command`. */
const program = (command, work) => `import { createReins } from "${ROOT}/dist/index.js";
  createReins({ config: false, specs: [${SPEC}], agent: "acme", probe: false, command: "${command}" })
    .then(async (reins) => { ${work} });`;
const programFile = (...parts) => join(scratch({ "app.mjs": program(...parts) }), "app.mjs");
function withAcme(body) {
  const { cwd, env } = acmeProject();
  return { cwd, env: { ...env, ACME_BIN: fakeBinary(body) } };
}

test.skipIf(lacksProgram("prlimit"))("with no file descriptor left, runs fail and the host goes on", async () => {
  const command = join(
    scratch({ slow: `#!/bin/sh\nsleep 1; echo '{"type":"text","text":"a"}'; echo '{"type":"end","ok":true}'` }),
    "slow",
  );
  const work = `const run = () => reins.run({ prompt: "hi" }).then((result) => result.error?.message ?? result.status, String);
    console.log(JSON.stringify([await Promise.all(Array.from({ length: 60 }, run)), await run()]));`;
  const { stdout } = await execa("prlimit", ["--nofile=100", "node", programFile(command, work)]);
  const [crowd, later] = JSON.parse(stdout);
  expect([crowd.includes("completed"), later]).toEqual([true, "completed"]);
  expect(crowd.filter((each) => each !== "completed").join()).toContain("too many open files");
});

test.each(["esm", "cjs"])(
  "an application bundled as %s runs, checks a schema, and leaves no vendor when killed",
  async (format) => {
    const command = fakeBinary(
      `if (process.argv.includes("hang")) { await say(START); await forever(); } await say(text('{"n":1}'), END)`,
    );
    const work = `console.log((await reins.run({ prompt: "hi", schema: { type: "object" } })).output.n);
    await reins.run({ prompt: "hi", model: "hang", onEvent: () => process.kill(process.pid, "SIGKILL") });`;
    const outfile = join(scratch(), `app.${format === "esm" ? "mjs" : "cjs"}`);
    const banner = {
      js:
        format === "esm"
          ? 'import { createRequire as bannerRequire } from "node:module"; const require = bannerRequire(import.meta.url);'
          : "",
    };
    const settings = {
      bundle: true,
      platform: "node",
      logLevel: "error",
      external: ["@anthropic-ai/claude-agent-sdk"],
    };
    await esbuild.build({ ...settings, entryPoints: [programFile(command, work)], format, outfile, banner });
    const { stdout, stderr, signal } = await execa("node", [outfile], { cwd: scratch(), reject: false });
    expect([stdout, signal], stderr).toEqual(["1", "SIGKILL"]);
    await vi.waitFor(() => expect(processesWith(command)).toEqual([]), WAIT);
  },
);

test.skipIf(lacksProgram("unshare"))("with no /proc, a run completes and a timeout ends the vendor", async () => {
  const command = fakeBinary(`if (process.argv.includes("hang")) await forever(); await say(text("ok"), END)`);
  const work = `for (const more of [{}, { model: "hang", timeoutMs: 500 }]) console.log((await reins.run({ prompt: "hi", ...more })).status);`;
  const line = 'mount -t tmpfs none /proc && exec node "$0"';
  const { stdout } = await execa("unshare", ["-rm", "sh", "-c", line, programFile(command, work)]);
  expect([stdout, processesWith(command)]).toEqual(["completed\ntimeout", []]);
});

test("a plugin's own copy of TurnError is recognised", async () => {
  const { TurnError } = await import(join(ROOT, "dist/plugin.js"));
  const turn = () => Promise.reject(new TurnError("billing", "Something is up."));
  const spec = {
    id: "own",
    name: "Own",
    transports: { own: { permissions: { "read-only": { enforcedBy: "vendor" } } } },
  };
  const plugin = { name: "own", specs: [spec], connect: async () => ({ open: async () => ({ turn }) }) };
  const reins = await createReins({ config: false, plugins: [plugin] });
  onTestFinished(reins.close);
  expect((await reins.run({ agent: "own", prompt: "hi" })).error.kind).toBe("billing");
});

test.each([
  ["a run that is cut off", `await say(START); for (;;) { await say(text("a")); await sleep(20); }`, "--events", 141],
  ["a run that failed", `await say(text("a\\n".repeat(200000)), { type: "end", ok: false, reason: "boom" })`, "", 1],
  ["a run that completed", `await say(text("a\\n".repeat(200000)), END)`, "", 0],
])("with a reader that leaves, %s keeps an honest exit code", async (_, body, flag, code) => {
  const line = `node "${CLI}" run acme hi --no-stdin --no-probe ${flag} | head -1`;
  expect((await execa("bash", ["-o", "pipefail", "-c", line], { ...withAcme(body), reject: false })).exitCode).toBe(
    code,
  );
});

describe("a slow reader", () => {
  const MEGABYTES = 200;
  const call = `${JSON.stringify({ type: "call", id: 1, tool: "run", params: { agent: "acme", prompt: "hi" } })}\n`;

  test.each([
    ["run --events", ["run", "acme", "hi", "--events"], ""],
    ["serve", ["serve"], call],
  ])("of %s holds the vendor back, and gets everything", async (_, args, input) => {
    const count = join(scratch({ count: "" }), "count");
    const body = `for (let n = 0; n < ${MEGABYTES}; n++) { await out(("x".repeat(65535) + "\\n").repeat(16)); fs.appendFileSync("${count}", "."); }
      await say(text("ok"), END);`;
    const { cwd, env } = withAcme(body);
    const settings = { cwd, env: { ...env, NODE_OPTIONS: "--max-old-space-size=100" }, input, buffer: false };
    const child = reinsCommand([...args, "--no-probe"], settings);
    child.stdout.on("readable", () => {});
    await vi.waitUntil(() => readFileSync(count).length > 0, WAIT);
    await sleep(2000);
    expect(readFileSync(count).length).toBeLessThan(MEGABYTES / 10);
    child.stdout.removeAllListeners("readable");
    let [bytes, tail] = [0, ""];
    for await (const chunk of child.stdout)
      [bytes, tail] = [bytes + chunk.length, tail.slice(-500) + chunk.subarray(-1000)];
    expect([bytes > MEGABYTES * 2 ** 20, tail.includes('"completed"'), (await child).exitCode]).toEqual([
      true,
      true,
      0,
    ]);
  });
});

test("a sweep of the machine's processes lets other work in", async () => {
  const crowd = execa("sh", ["-c", "for n in $(seq 80); do sleep 600 & done; echo; wait"], {
    detached: true,
    reject: false,
  });
  onTestFinished(() => process.kill(-crowd.pid, "SIGKILL"));
  await once(crowd.stdout, "data");
  const letsIn = async (drive) => {
    let hasRun = false;
    setImmediate(() => {
      hasRun = true;
    });
    await drive(findTree("NO_SUCH_MARK="));
    return hasRun;
  };
  expect([await letsIn(inSlices), await letsIn(atOnce)]).toEqual([true, false]);
});
