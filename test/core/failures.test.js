import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { inWords } from "../../src/events/failure-message.ts";
import { classify } from "../../src/events/failures.ts";
import { createReins } from "../../src/index.ts";
import { fakeAgent } from "../../src/testing/index.ts";
import { specOf } from "../support/contract.js";
import { runFake, withRules } from "../support/fake-vendor.js";
import { scratch } from "../support/index.js";

test.for([
  ["billing", "Your credit balance is too low to access the API.", 400],
  ["billing", "You exceeded your current quota, please check your plan and billing details.", 429],
  [
    "rate-limit",
    "You exceeded your current quota, please check your plan and billing details. See /docs/rate-limits",
    429,
  ],
  ["billing", "anything", 402],
  ["rate-limit", "Too many tokens in this context window of a minute", 429],
  ["overloaded", "upstream said: unauthorized", 503],
  ["auth", "API key not valid", 400],
  ["invalid-request", "API Error: 422 bad field"],
  ["invalid-model", "Not Found", 404],
  ["unwritable", "write failed: disk quota exceeded"],
  ["unwritable", "EROFS: read-only file system, mkdir '/home/a/.acme'"],
  [undefined, "The file has 500 tokens at a.js:401:12"],
])("%s: %s", ([kind, message, status]) => expect(classify({}, message, status)?.kind).toBe(kind));

test.for([
  ["claude", "rate-limit", "You've hit your session limit"],
  ["claude", "rate-limit", "You've reached your weekly limit"],
  ["claude", "billing", "You've hit your monthly spend limit"],
  ["claude", "billing", "You're out of usage credits."],
  ["claude", "billing", "Your org is out of usage · add funds to continue"],
  ["claude", "billing", "Your seat type doesn't include extra usage"],
  ["claude", "billing", "Your usage allocation has been disabled by your admin"],
  ["claude", "billing", "Your group's usage limit is set to $0"],
  ["claude", "billing", "This model requires usage credits"],
  ["claude", "auth", "OAuth session expired and could not be refreshed"],
  ["codex", "billing", "Your workspace is out of credits."],
  ["codex", "invalid-model", "The 'x' model is not supported when using Codex with a ChatGPT account."],
  ["codex", "network", "workspace routing discovery failed"],
])("%s words %s as: %s", ([agent, kind, message]) => expect(classify(specOf(agent), message)?.kind).toBe(kind));

test.for([
  '[Retry 3/10] {"error":{"code":429,"message":"Slow down.","status":"RESOURCE_EXHAUSTED"}}. Retrying in 16s...',
  'Internal error: {\n  "message": "Slow down",\n  "http_status": 429\n}',
  "\u001b[31mError:\u001b[0m Slow down\n    at f (a.js:1:2)",
  "Reconnecting... 2/5 (Slow down.)",
  "[API Error: Slow down.]",
])("a message is a sentence with a next step: %j", (message) =>
  expect(inWords({ name: "Acme" }, { kind: "rate-limit", message }).message).toBe(
    "Acme reached a usage limit: Slow down. Try again later, or use another agent.",
  ),
);

test("a refused key names the vendor's sign-in command", async () => {
  const body = `await say({ type: "end", ok: false, reason: "Not signed in" })`;
  expect((await runFake(body, { override: { login: "acme login" } })).error.message).toMatch(
    /sign in with `acme login`\.$/,
  );
});

test("a home that cannot be written is named", async () => {
  const home = join(scratch({ file: "" }), "file/home");
  const { error } = await runFake(";", { home });
  expect(error).toMatchObject({ kind: "unwritable", message: expect.stringContaining(home) });
});

test("a typed field outranks prose, and the latest reset time counts", async () => {
  const override = withRules([
    { emit: { type: "error", message: "$.text", status: "$.status", retryAt: "$.at" }, end: "failed" },
  ]);
  const records = [
    { text: "unauthorized" },
    { text: "no", status: 429, at: 1800000000 },
    { text: "no", at: 1800600000 },
  ];
  const { error } = await runFake(`await say(...${JSON.stringify(records)})`, { override });
  expect(error).toMatchObject({ kind: "rate-limit", retryAt: "2027-01-22T06:40:00.000Z" });
});

test("an empty balance reaches the fallback, and a fallback that is skipped says why", async () => {
  const first = fakeAgent({
    id: "first",
    reply: [
      { error: { kind: "billing" } },
      { error: { kind: "content-filter" } },
      { tools: [{ name: "w", kind: "edit" }], error: { kind: "billing" } },
    ],
  });
  const notices = [];
  const onEvent = ({ type, message }) => type === "notice" && notices.push(message);
  const reins = await createReins({ plugins: [first, fakeAgent()], config: false, agent: "first", onEvent });
  onTestFinished(reins.close);
  const run = () => reins.run({ prompt: "Hi", permission: "edit", fallback: [{ agent: "fake" }] });
  expect([(await run()).agent, (await run()).agent, (await run()).agent]).toEqual(["fake", "first", "first"]);
  expect(notices.slice(1)).toEqual([
    expect.stringMatching(/^The fallback fake was not tried: .* this is content-filter/),
    expect.stringMatching(/^The fallback fake was not tried: first may have changed something/),
  ]);
});
