import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readFrame, writeFrame } from "../../src/frontends/ndjson/frames.ts";
import { script } from "../../src/testing/script.ts";
import { fuzzing, scratch } from "../support/index.js";
import { startServer } from "./host.js";
import { isAlive, mirrors, PATIENCE } from "./mirror.js";

const DONE = '{"type":"done"}\n';

test("ready comes first, and a run sends its events and then its Result", async () => {
  const setup = mirrors();
  const server = startServer(["--agent", "mirror", "--model", "small"], setup);
  const text = "é\u2028😀";
  const result = await server.call("run", { prompt: script({ text }) });

  const [ready, ...rest] = server.frames;
  expect(ready).toMatchObject({ type: "ready", policy: { root: server.cwd, deny: ["edit", "full", "approve"] } });
  expect(ready.tools.map(({ name }) => name).join(" ")).toBe(
    "run changes cancel sessions agents models usage history schedule",
  );
  for (const tool of ready.tools)
    expect(tool).toMatchObject({ description: expect.any(String), parameters: { type: "object" } });
  expect(ready.tools[0].parameters.required).toEqual(["prompt"]);
  expect(rest.map(({ event, type }) => event?.type ?? type)).toEqual([
    "session.started",
    "message",
    "usage",
    "session.ended",
    "result",
  ]);
  expect(result).toMatchObject({ tool: "run", ms: expect.any(Number), output: { status: "completed", text } });
  expect(setup.starts()).toMatchObject([{ cwd: server.cwd, args: expect.arrayContaining(["small", "--no-write"]) }]);

  expect(await server.call("run", { prompt: script({ status: 429 }) })).toMatchObject({
    type: "result",
    output: { status: "failed", error: { kind: "rate-limit" } },
  });
  expect(await server.call("run", { agent: "miror", prompt: "Hi" })).toMatchObject({
    type: "error",
    code: "unknown-agent",
  });
  const { output: agents } = await server.call("agents", { versions: false });
  expect(agents.find(({ id }) => id === "mirror")).toMatchObject({ installed: true });
  expect((await server.call("usage", { agent: "mirror" })).output).toMatchObject([
    { agent: "mirror", supported: false },
  ]);
});

test("a bad frame gets an error and the server goes on", async () => {
  const server = startServer([], mirrors());
  server.write('\uFEFF{"type":"call","id":"saved on Windows","tool":"sessions"}\r\n\r\n  \n');
  server.write('nonsense\nnull\n[]\n{"type":"call","tool":"run"}\n{"type":"cal","id":7}\n');
  server.write(Buffer.from('{"type":"call","id":8,"tool":"run","params":{"prompt":"café"}}\n', "latin1"));
  server.write('{"type":"call","id":12345678901234567890,"tool":"sessions"}\n');
  server.write(`${"x".repeat(32 * 2 ** 20 + 1)}\n`);
  server.send("tool", "constructor");
  server.send("unset", "sessions", { action: null });
  server.send("key", "run", { prompt: "Hi", modle: "x" });
  server.send("type", "run", { prompt: 1 });
  server.child.stdin.end('{"type":"call","id":"no newline","tool":"sessions"}');

  expect((await server.exit()).exitCode).toBe(0);
  const bad = server.frames.filter(({ code }) => code === "bad_frame");
  expect(bad.map(({ id }) => id)).toEqual([null, null, null, null, 7, 8, null, null]);
  expect(bad.at(-1).error).toContain("32 MiB");
  expect(await server.outcome("tool")).toMatchObject({ code: "unknown_tool" });
  expect(await server.outcome("key")).toMatchObject({
    code: "invalid_params",
    error: expect.stringContaining('"model"?'),
  });
  expect(await server.outcome("type")).toMatchObject({
    code: "invalid_params",
    error: expect.stringContaining("prompt"),
  });
  for (const id of ["saved on Windows", "unset", "no newline"]) expect((await server.outcome(id)).output).toEqual([]);
});

test("pipelined calls start in order, and the end of input waits for them", async () => {
  const setup = mirrors();
  const server = startServer(["--agent", "mirror", "--concurrency", "1"], setup);
  const prompts = ["a", "b", "c", "d", "e"];
  for (const [index, prompt] of prompts.entries())
    server.send(index, "run", { prompt, agent: index % 2 ? "spare" : "mirror" });
  server.child.stdin.end();

  expect((await server.exit()).exitCode).toBe(0);
  expect(setup.starts().map(({ prompt }) => prompt)).toEqual(prompts);
  expect(server.frames.filter(({ output }) => output?.status === "completed")).toHaveLength(5);
});

test("a slow run holds up no other, and done waits for it though the input stays open", async () => {
  const server = startServer(["--agent", "mirror"], mirrors());
  const gate = join(scratch(), "go");
  server.send("slow", "run", { prompt: script({ waitFor: gate }) });
  server.send("stuck", "run", { prompt: script({ hang: true }) });
  expect((await server.call("run", { prompt: "Hi" })).output.status).toBe("completed");
  server.write(DONE);
  expect(await server.call("run", { prompt: "Too late" })).toMatchObject({ code: "bad_frame" });
  expect((await server.call("cancel", { id: "stuck" })).output).toEqual({ cancelled: true });
  writeFileSync(gate, "");

  expect((await server.exit()).exitCode).toBe(0);
  expect((await server.outcome("slow")).output.status).toBe("completed");
});

test("cancel ends a running agent, and a run that has not started yet", async () => {
  const setup = mirrors();
  const server = startServer(["--agent", "mirror"], setup);
  server.send(1, "run", { prompt: script({ hang: true }) });
  await server.frame(({ event }) => event?.type === "session.started");
  server.send(1, "agents");
  expect(await server.outcome(1)).toMatchObject({ code: "duplicate_id" });
  expect((await server.call("cancel", { id: 1 })).output).toEqual({ cancelled: true });
  expect((await server.frame(({ id, type }) => id === 1 && type === "result")).output.status).toBe("cancelled");
  expect((await server.call("cancel", { id: 1 })).output).toEqual({ cancelled: false });

  server.write(
    '{"type":"call","id":2,"tool":"run","params":{"prompt":"Hi"}}\n{"type":"call","id":3,"tool":"cancel","params":{"id":2}}\n',
  );
  expect((await server.outcome(2)).output.status).toBe("cancelled");
  expect(setup.starts()).toHaveLength(1);
  await expect.poll(() => isAlive(setup.starts()[0].pid), PATIENCE).toBe(false);
});

test.for(["SIGTERM", "closed output"])("no agent outlives the server after %s", async (how) => {
  const setup = mirrors();
  const server = startServer(["--agent", "mirror"], setup);
  server.send(1, "run", { prompt: script({ hang: true }) });
  await server.frame(({ event }) => event?.type === "session.started");
  const exit = server.exit();
  if (how === "SIGTERM") server.child.kill(how);
  else {
    server.child.stdout.destroy();
    server.send(2, "schedule", { intervalMs: 10 });
  }
  expect((await exit).stderr).toBe("");
  await expect.poll(() => isAlive(setup.starts()[0].pid), PATIENCE).toBe(false);
});

test("timers wake the host until they are cancelled, and do not hold up the exit", async () => {
  const server = startServer([], mirrors());
  const wakes = (timer) => server.frames.filter(({ type, id }) => type === "wake" && id === timer).length;
  server.send("once", "schedule", { delayMs: 0 });
  server.send("often", "schedule", { intervalMs: 5 });
  server.send("clock", "schedule", { intervalMs: 5 });
  server.send("tomorrow", "schedule", { delayMs: 86_400_000 });
  await expect.poll(() => wakes("often"), PATIENCE).toBeGreaterThan(2);
  expect((await server.call("cancel", { id: "often" })).output.cancelled).toBe(true);
  const [atCancel, clock] = [wakes("often"), wakes("clock")];
  await expect.poll(() => wakes("clock"), PATIENCE).toBeGreaterThan(clock + 3);
  expect([wakes("once"), wakes("often"), wakes("tomorrow")]).toEqual([1, atCancel, 0]);
  expect(server.frames.find(({ id }) => id === "once").type).toBe("result");

  for (const params of [{}, { delayMs: -1 }, { intervalMs: 0 }, { delayMs: 2 ** 31 }]) {
    expect((await server.call("schedule", params)).code).toBe("invalid_params");
  }
  server.write(DONE);
  expect((await server.exit()).exitCode).toBe(0);
});

test("a session takes pipelined turns, a new model and a reset", async () => {
  const setup = mirrors();
  const server = startServer([], setup);
  const session = "chat";
  server.send(1, "sessions", { action: "open", session, agent: "mirror" });
  server.send(2, "run", { session, prompt: "first" });
  server.send(3, "run", { session, prompt: "second" });
  const { sessionRef } = (await server.outcome(3)).output;
  expect((await server.call("sessions")).output).toEqual([
    { session, agent: "mirror", cwd: server.cwd, permission: "read-only", sessionRef },
  ]);
  server.send(4, "sessions", { action: "set_model", session, model: "large" });
  server.send(5, "sessions", { action: "reset", session });
  await server.call("run", { session, prompt: "third" });

  const given = setup.starts().map(({ prompt, args }) => [prompt, args.includes(sessionRef), args.includes("large")]);
  expect(given).toEqual([
    ["first", false, false],
    ["second", true, false],
    ["third", false, true],
  ]);
  expect((await server.call("run", { session, prompt: "Hi", permission: "full" })).code).toBe("invalid_params");
  expect((await server.call("sessions", { action: "open", session, agent: "mirror" })).code).toBe("invalid_params");
  server.send(6, "run", { session, prompt: "last" });
  expect((await server.call("sessions", { action: "close", session })).type).toBe("result");
  expect((await server.outcome(6)).output.status).toBe("completed");
  expect((await server.call("run", { session, prompt: "Hi" })).error).toContain('No session "chat"');
});

test("a session's long turn holds up no other call", async () => {
  const server = startServer(["--agent", "mirror"], mirrors());
  server.send(1, "sessions", { action: "open", session: "busy" });
  server.send(2, "run", { session: "busy", prompt: script({ hang: true }) });
  server.send(3, "run", { session: "busy", prompt: "Next" });
  server.send(4, "sessions", { action: "reset", session: "busy" });
  expect((await server.call("run", { prompt: "Hi" })).output.status).toBe("completed");
});

test("any bytes read as a frame or an error, and the answer to either is one line", () => {
  const value = fc.oneof(fc.jsonValue(), fc.string({ unit: "binary" }), fc.nat(5));
  const type = fc.constantFrom("call", "reply", "done", "error", "__proto__");
  const frames = ["id tool params", "key value error"].map((names) =>
    fc.record(
      { type, ...Object.fromEntries(names.split(" ").map((name) => [name, value])) },
      { requiredKeys: ["type"] },
    ),
  );
  const whole = fc.oneof(...frames, value).map((each) => Buffer.from(JSON.stringify(each)));
  const spoilt = fc
    .tuple(whole, fc.nat(), fc.nat(255))
    .map(([bytes, at, byte]) => Buffer.from(bytes).fill(byte, at % bytes.length, (at % bytes.length) + 1));
  fc.assert(
    fc.property(fc.oneof(whole, spoilt), (bytes) => {
      const frame = readFrame(bytes);
      if (frame.type === "error") expect(frame).toMatchObject({ code: "bad_frame", error: expect.any(String) });
      else expect(JSON.parse(bytes)).toMatchObject(frame);
      const id = `${bytes}\u0085\u2028\u2029\r\n`;
      const written = writeFrame({ type: "wake", id });
      expect(written).toMatch(/^[^\r\n\u0085\u2028\u2029]+\n$/);
      expect(JSON.parse(written).id).toBe(id);
    }),
    fuzzing(500),
  );
});
