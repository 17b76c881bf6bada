import { expect, test } from "vitest";
import { runFake, withRules } from "../support/fake-vendor.js";

/** Rules under which the fake vendor prints Reins' own reports. */
const plain = (stream) =>
  withRules(
    [
      { when: { t: "start" }, emit: { type: "session.started", sessionRef: "$.ref" } },
      { when: { t: "say" }, emit: { type: "message", text: "$.text", delta: "$.delta" } },
      { when: { t: "call" }, emit: { type: "tool.call", id: "$.id", name: "x", parentId: "$.parent" } },
      { when: { t: "gave" }, emit: { type: "tool.result", id: "$.id" } },
      { when: { t: "oops" }, emit: { type: "error", message: "$.text", retryAt: "$.at" } },
      { when: { t: "used" }, emit: { type: "usage", total: "conversation", inputTokens: "$.n" } },
      { when: { t: "done" }, end: "completed" },
    ],
    stream,
  );
const prints = (...records) => `await say(...${JSON.stringify(records)});`;
const joined = (result) =>
  result
    .ofType("message")
    .map(({ text }) => text)
    .join("");

test("only a newline ends a line", async () => {
  const result = await runFake(`await say(START, text("a\\u2028b\\u2029c\\u0085d"), END)`);
  expect(result.text).toBe("a\u2028b\u2029c\u0085d");
});

test("a character or a record split across writes arrives whole", async () => {
  const result = await runFake(`for (const byte of Buffer.from(JSON.stringify(text("é😀漢")) + "\\n")) {
    await out(Buffer.from([byte])); await sleep(1); } await say(END)`);
  expect(result).toMatchObject({ status: "completed", text: "é😀漢" });
});

test("banners, colours, blank lines, null, unknown records, CRLF and a missing last newline do no harm", async () => {
  const result =
    await runFake(`await out("\\x1b[1mWelcome\\x1b[0m\\r\\n\\r\\nnull\\n{\\"type\\":\\"new\\"}\\n{broken\\n"
    + "\\x1b[0m" + JSON.stringify(text("ok")) + "\\r\\n" + JSON.stringify(END))`);
  expect(result).toMatchObject({ status: "completed", text: "ok" });
  expect(result.ofType("notice").map(({ message }) => message)).toEqual(["Welcome", "{broken"]);
});

test("a 30 MiB line arrives, and one past 64 MiB fails with the limit named", async () => {
  expect((await runFake(`await say(text("x".repeat(30 << 20)), END)`)).text).toHaveLength(30 << 20);
  const over = await runFake(`await say(text("x".repeat(65 << 20)), END); await forever()`);
  expect(over).toMatchObject({ status: "failed", error: { message: expect.stringContaining("64 MiB") } });
});

test.each([false, true])("a million records all arrive (through a file: %s)", async (viaFile) => {
  const override = { transports: { cli: { stream: { viaFile } } } };
  const result = await runFake(`await out((JSON.stringify(text("x")) + "\\n").repeat(1e6)); await say(END)`, {
    override,
  });
  expect(result.status).toBe("completed");
  expect(result.text).toHaveLength(1e6);
});

test("20 MiB of standard error neither blocks nor is kept", async () => {
  const result = await runFake(
    `await new Promise((done) => process.stderr.write("e".repeat(20 << 20) + "tail", done)); await say(text("ok"), END)`,
  );
  expect(result.status).toBe("completed");
  expect(result.stderr).toMatch(/tail$/);
  expect(result.stderr.length).toBeLessThan(20_000);
});

test("deltas that are repeated whole appear once, and narration is not the answer", async () => {
  const delta = (text) => ({ t: "say", text, delta: true });
  const records = [
    delta("Let me "),
    delta("look."),
    { t: "call", id: "1" },
    { t: "say", text: "Let me look." },
    delta("It is "),
    { t: "say", text: "It is 4." },
  ];
  const result = await runFake(prints(...records, { t: "done" }), { override: plain() });
  expect(joined(result)).toBe("Let me look.It is 4.");
  expect(result.text).toBe("It is 4.");
  const deltasOnly = await runFake(
    `await say(text("Hm."), { type: "calls", list: [{ id: "1", tool: "x" }] }, text("4"), END)`,
  );
  expect(deltasOnly.text).toBe("4");
});

test("an error record followed by success is a notice", async () => {
  const result = await runFake(prints({ t: "oops", text: "503, retrying" }, { t: "say", text: "ok" }, { t: "done" }), {
    override: plain(),
  });
  expect(result.events.map(({ type }) => type)).toEqual(["notice", "message", "session.ended"]);
  expect(result.status).toBe("completed");
});

test("usage summed over a conversation gives the run's share, or nothing where the earlier total is unknown", async () => {
  const body = `fs.appendFileSync(process.env.HOME + "/s1.jsonl", '{"n":30}\\n'); ${prints({ t: "used", n: 130 }, { t: "done" })}`;
  const { scratch } = await import("../support/index.js");
  const sideFile = {
    path: "{home}/{sessionRef}.jsonl",
    read: ["before"],
    rules: [{ emit: { type: "usage", inputTokens: "$.n" } }],
  };
  const options = { resume: "s1", home: scratch({ "s1.jsonl": '{"n":60}\n{"n":40}\n' }) };
  expect((await runFake(body, { ...options, override: plain({ sideFile }) })).usage).toEqual({
    inputTokens: 30,
    totalTokens: 30,
  });
  expect((await runFake(body, { ...options, override: plain() })).usage).toEqual({});
});

test.each([
  [
    "exits 0 in mid-stream",
    `await say(START, text("par"))`,
    { text: "par", exitCode: 0, error: { kind: "incomplete" } },
  ],
  ["exits 0 having printed nothing", ";", { error: { kind: "incomplete" } }],
  [
    "exits 0 after an error",
    `await say({ type: "end", ok: false, reason: "Not signed in" })`,
    { error: { kind: "auth" } },
  ],
  ["is killed", `process.kill(process.pid, "SIGKILL")`, { signal: "SIGKILL", error: { kind: "crashed" } }],
  ["exits 3 without a word", "process.exit(3)", { exitCode: 3, error: { kind: "crashed" } }],
  ["exits 1 after its result", "await say(END); process.exit(1)", { error: { kind: "crashed" } }],
  [
    "complains on standard error",
    `console.error("Error: not signed in"); process.exit(1)`,
    { error: { kind: "auth" } },
  ],
  ["dies with a stack trace", `console.error("at f (a.js:401:429)"); process.exit(1)`, { error: { kind: "crashed" } }],
])("a vendor that %s has failed", async (_, body, expected) => {
  const result = await runFake(body, { prompt: "x".repeat(4 << 20) });
  expect(result).toMatchObject({ status: "failed", ...expected });
  expect(result.events.slice(-2)).toMatchObject([
    { type: "error", kind: expected.error.kind },
    { type: "session.ended", status: "failed" },
  ]);
});

test("a vendor that retries a refused key is stopped", async () => {
  const result = await runFake(`${prints({ t: "oops", text: "HTTP 401, retrying" })} await forever()`, {
    override: plain(),
  });
  expect(result.error.kind).toBe("auth");
});

test("a used-up plan says when to try again", async () => {
  const result = await runFake(prints({ t: "oops", text: "usage limit reached", at: 1800000000 }), {
    override: plain(),
  });
  expect(result.error).toMatchObject({ kind: "rate-limit", retryAt: "2027-01-15T08:00:00.000Z" });
});

test("a new conversation in place of the one to resume is a failure", async () => {
  const result = await runFake("await say(START, text('hi'), END)", { resume: "other" });
  expect(result).toMatchObject({ status: "failed", error: { kind: "session-not-found" } });
  expect(result.sessionRef).toBeUndefined();
});

test.each([
  ["starts again", { t: "start", ref: "s" }],
  ["has a subagent's call open", { t: "call", id: "2", parent: "1" }],
])("a first result does not end the run of a vendor that %s", async (_, sign) => {
  const body = `${prints({ t: "start", ref: "s" }, { t: "say", text: "first" }, { t: "done" }, sign)} await sleep(2600); ${prints({ t: "say", text: "last" }, { t: "done" })}`;
  expect(await runFake(body, { override: plain() })).toMatchObject({ status: "completed", text: "last" });
});

test("silence ends as a timeout, and steady output does not", async () => {
  expect((await runFake("await say(START); await forever()", { idleTimeoutMs: 300 })).status).toBe("timeout");
  const steady = await runFake(
    "for (let i = 0; i < 40; i++) { await say(text('x')); await sleep(100); } await say(END)",
    { idleTimeoutMs: 3000 },
  );
  expect(steady.status).toBe("completed");
});

test("formats `text` and `json` work too", async () => {
  const asText = { transports: { cli: { stream: { format: "text", rules: null } } } };
  expect(await runFake(`await out("one\\ntwo\\n")`, { override: asText })).toMatchObject({
    status: "completed",
    text: "one\ntwo\n",
    usage: {},
  });
  expect((await runFake(";", { override: asText })).error.kind).toBe("incomplete");
  const asJson = withRules([{ emit: { type: "answer", text: "$.a" }, end: "completed" }], { format: "json" });
  expect(
    (await runFake(`await out("banner\\n" + JSON.stringify({ a: "b" }, null, 2))`, { override: asJson })).text,
  ).toBe("b");
});

test("a secret stays out of events, the Result and standard error, even in pieces", async () => {
  const body = `const key = process.env.ACME_API_KEY; console.error("key " + key);
    await say(text("a " + key + " b " + key.slice(0, 7)), text(key.slice(7) + " sk"), { type: "end", ok: false, reason: "bad " + key })`;
  const apiKey = "sk-0123456789abcdef";
  const result = await runFake(body, { apiKey });
  expect(joined(result)).toBe("a [redacted] b [redacted] sk");
  expect(JSON.stringify(result)).not.toContain(apiKey);
  const control = await runFake(body.replace("ACME_API_KEY", "PLAIN"), { env: { PLAIN: apiKey } });
  expect(control.text).toContain(apiKey);
});

test.each([
  ["standard error", `process.stderr.write("Not signed in. Press Enter to log in: ")`],
  ["standard output", `await out("Not signed in. Open the link.\\n")`],
])("a vendor that asks for a login on %s fails as auth", async (_, asks) => {
  expect((await runFake(`${asks}; await forever()`)).error.kind).toBe("auth");
});
