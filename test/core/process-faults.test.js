import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { script } from "../../src/testing/index.ts";
import { ACME_BIN, ACME_SPEC, acmeProject } from "../support/acme.js";
import { acmeReins, fakeBinary, runFake } from "../support/fake-vendor.js";
import { CLI, checkout, collect, git, processesWith, ROOT, scratch } from "../support/index.js";

const WAIT = { timeout: 30_000 };
const echo = async (reins, options) =>
  JSON.parse((await reins.run({ prompt: script({ echo: true }), ...options })).text);

/** A vendor that ignores SIGTERM and starts three tools: one detached, one double-forked, one with no environment. */
function stubborn(tag) {
  const tool = `trap "" TERM; sleep 600; : ${tag}`;
  return `process.on("SIGTERM", () => {});
    spawn("sh", ["-c", ${JSON.stringify(tool)}], { detached: true, stdio: "ignore" });
    spawn("sh", ["-c", ${JSON.stringify(`sh -c '${tool}' &`)}], { detached: true, stdio: "ignore" });
    spawn("/bin/sh", ["-c", ${JSON.stringify(tool)}], { detached: true, stdio: "ignore", env: {} });
    await say(START); await forever();`;
}
const allStarted = (tag) => expect.poll(() => processesWith(tag).length, WAIT).toBe(3);

test("a cancel ends the whole tree and nothing else", async () => {
  const tag = randomUUID();
  const bystander = spawn("sleep", ["600"]);
  onTestFinished(() => bystander.kill());
  const run = await (await acmeReins({ body: stubborn(tag), killGraceMs: 200 })).start({ prompt: "hi" });
  await allStarted(tag);
  run.cancel();
  expect((await run.done()).status).toBe("cancelled");
  expect(processesWith(tag)).toEqual([]);
  expect(bystander.exitCode ?? bystander.signalCode).toBeNull();
});

test("a timeout ends the vendor", async () => {
  const command = fakeBinary("await forever()");
  expect((await runFake(undefined, { command, timeoutMs: 500 })).status).toBe("timeout");
  expect(processesWith(command)).toEqual([]);
});

test.each([
  ["stays alive", "await forever()"],
  [
    "leaves a child holding the pipe",
    `spawn("sh", ["-c", "sleep 600; : " + process.argv[1]], { detached: true, stdio: "inherit" }).unref()`,
  ],
])("a vendor that %s after its result has completed, and is ended", async (_, rest) => {
  const command = fakeBinary(`await say(START, text("ok"), END); ${rest}`);
  expect(await runFake(undefined, { command })).toMatchObject({ status: "completed", text: "ok" });
  expect(processesWith(command)).toEqual([]);
});

test("a signal that is aborted before, while starting and after the end", async () => {
  const cwd = scratch();
  const command = fakeBinary(`fs.writeFileSync("ran", ""); await sleep(200); await say(text("ok"), END)`);
  const reins = await acmeReins({ command, cwd, probe: true });
  expect((await reins.run({ prompt: "hi", signal: AbortSignal.abort() })).status).toBe("cancelled");
  expect(readdirSync(cwd)).toEqual([]);

  const early = new AbortController();
  const starting = reins.run({ prompt: "hi", signal: early.signal, probe: false });
  setImmediate(() => early.abort());
  expect((await starting).status).toBe("cancelled");
  expect(processesWith(command)).toEqual([]);

  const late = new AbortController();
  const run = await reins.start({ prompt: "hi", signal: late.signal, probe: false });
  await run.done();
  late.abort();
  expect((await collect(run)).ofType("session.ended")).toMatchObject([{ status: "completed" }]);
});

/** Starts a program that uses the built library, with a temporary folder of its own. */
function host(code, temp = scratch()) {
  const program = `import { createReins } from "${ROOT}/dist/index.js";
    const reins = await createReins({ specs: ["${ACME_SPEC}"], agent: "acme", probe: false });
    ${code}`;
  return {
    temp,
    child: execa("node", [join(scratch({ "host.mjs": program }), "host.mjs")], {
      cwd: scratch(),
      env: { TMPDIR: temp },
      reject: false,
    }),
  };
}

test.each(["SIGINT", "SIGTERM", "SIGKILL", "a throw"])(
  "a host that ends by %s leaves no process and no file",
  async (how) => {
    const tag = randomUUID();
    const { child, temp } = host(`process.on("SIGUSR2", () => { throw new Error("boom"); });
    await reins.run({ prompt: "hi", command: "${fakeBinary(stubborn(tag))}" });`);
    await allStarted(tag);
    expect(readdirSync(temp)).toHaveLength(1);
    child.kill(how === "a throw" ? "SIGUSR2" : how);
    await child;
    await expect.poll(() => [processesWith(tag), readdirSync(temp)], WAIT).toEqual([[], []]);
  },
);

test("what a host left when its watchdog died too goes at the next start", async () => {
  const tag = randomUUID();
  const { child, temp } = host(`await reins.run({ prompt: "hi", command: "${fakeBinary(stubborn(tag))}" });`);
  await allStarted(tag);
  for (const pid of [...processesWith(` ${temp}`), child.pid]) process.kill(pid, "SIGKILL");
  await child;
  expect(processesWith(tag)).toHaveLength(3);
  await host(`await reins.run({ prompt: "hi", command: "${ACME_BIN}" });`, temp).child;
  expect([processesWith(tag), readdirSync(temp)]).toEqual([[], []]);
});

test("1,000 runs, 20 at a time, leave no handles, listeners, files or memory behind", async () => {
  const command = join(
    scratch({ vendor: `#!/bin/sh\necho '{"type":"text","text":"ok"}'\necho '{"type":"end","ok":true}'\n` }),
    "vendor",
  );
  const { child } = host(`import { readdirSync } from "node:fs"; import v8 from "node:v8"; import vm from "node:vm";
    v8.setFlagsFromString("--expose-gc");
    const { signal } = new AbortController();
    (await import("node:events")).setMaxListeners(25, signal);
    const many = (count) => Promise.all(Array.from({ length: 20 }, async () => {
      for (let i = 0; i < count / 20; i++) if ((await reins.run({ prompt: "hi", command: "${command}", signal })).status !== "completed") process.exit(9);
    }));
    const look = async () => { await new Promise((done) => setTimeout(done, 200)); vm.runInNewContext("gc")();
      return { open: readdirSync("/dev/fd").length, files: readdirSync(process.env.TMPDIR).length, heap: process.memoryUsage().heapUsed,
        listeners: process.eventNames().reduce((sum, name) => sum + process.listenerCount(name), 0) }; };
    await many(100); const before = await look(); await many(900); console.log(JSON.stringify([before, await look()]));`);
  const { stdout, stderr } = await child;
  expect(stderr).toBe("");
  const [before, after] = JSON.parse(stdout);
  expect({ ...after, heap: 0 }).toEqual({ ...before, files: 0, heap: 0 });
  expect(after.heap - before.heap).toBeLessThan(3 << 20);
});

test("readers that stop early or throw disturb nobody", async () => {
  const onEvent = () => Promise.reject(new Error("reader"));
  const run = await (await acmeReins({ onEvent })).start({ prompt: "hi" });
  for await (const _ of run.events) break;
  await run.done();
  expect((await collect(run)).events.map(({ type }) => type)).toEqual([
    "session.started",
    "message",
    "usage",
    "session.ended",
  ]);
});

test("a missing folder, a missing binary and a missing interpreter are each named", async () => {
  const reins = await acmeReins({ command: undefined });
  await expect(reins.run({ prompt: "hi", cwd: "/no/such" })).rejects.toMatchObject({
    code: "invalid-option",
    message: "cwd /no/such does not exist.",
  });
  await expect(reins.run({ prompt: "hi" })).rejects.toMatchObject({
    code: "not-found",
    message: expect.stringMatching(/ACME_BIN.*npm install -g @acme\/code/),
  });
  const broken = await reins.run({ prompt: "hi", command: join(scratch({ x: "#!/no/such/node\n" }), "x") });
  expect(broken.error).toMatchObject({ kind: "crashed", message: expect.stringContaining("ENOENT") });
});

test("the agent works in cwd, whatever its name, and PWD agrees", async () => {
  const top = scratch({ "é a.b/x": "" });
  symlinkSync(join(top, "é a.b"), join(top, "link"));
  const seen = await echo(await acmeReins(), { cwd: join(top, "link"), permission: "full" });
  expect([seen.cwd, seen.env.PWD]).toEqual([join(top, "é a.b"), join(top, "é a.b")]);
});

test("a program in the checkout that is named like the vendor runs only when named", async () => {
  const cwd = checkout({ "bin/acme": `#!/bin/sh\necho > "${"$"}{0%/*}/ran"\n` });
  const reins = await acmeReins({ command: undefined, cwd, env: { PATH: `${cwd}/bin:bin:.:${process.env.PATH}` } });
  await expect(reins.run({ prompt: "hi" })).rejects.toThrow("is part of the checkout");
  expect((await echo(reins, { command: ACME_BIN })).env.PATH).toBe(process.env.PATH);
  expect(existsSync(join(cwd, "bin/ran"))).toBe(false);
  await reins.run({ prompt: "hi", cwd: scratch() });
  expect(existsSync(join(cwd, "bin/ran"))).toBe(true);
});

test.each([
  ["core.fsmonitor", "touch MARK; false"],
  ["filter.odd.name.clean", "touch MARK; cat"],
  ["diff.odd.name.textconv", "touch MARK; cat"],
])("git's %s from the checkout runs neither in Reins nor in the vendor", async (key, command) => {
  const mark = join(scratch(), "ran");
  const cwd = checkout({ ".gitattributes": "*.txt filter=odd.name diff=odd.name\n", "a.txt": "one" });
  git(cwd, "config", key, command.replace("MARK", mark));
  const body = `fs.writeFileSync("a.txt", "two"); await new Promise((done) => spawn("sh", ["-c", "git status; git diff"]).on("close", done)); await say(text("ok"), END)`;
  const reins = await acmeReins({
    body,
    cwd,
    override: { transports: { cli: { warm: { conversation: [], git: true } } } },
  });
  await reins.warm();
  for (const _ of [1, 2]) expect((await reins.run({ prompt: "hi" })).status).toBe("completed");
  await reins.close();
  expect(existsSync(mark)).toBe(false);
  await runFake(body, { cwd, permission: "full" });
  expect(existsSync(mark)).toBe(true);
});

test("a reader that closes the command's output early ends it quietly, with its vendor", async () => {
  const command = fakeBinary("for (;;) { await say(text('x')); await sleep(5); }");
  const { cwd, env } = acmeProject();
  const child = spawn("node", [CLI, "run", "acme", "hi", "--events", "--no-stdin", "--no-probe"], {
    cwd,
    env: { ...process.env, ...env, ACME_BIN: command },
  });
  await once(child.stdout, "data");
  child.stdout.destroy();
  const [stderr, [code]] = await Promise.all([child.stderr.toArray(), once(child, "exit")]);
  expect([code, stderr, processesWith(command)]).toEqual([141, [], []]);
});
