import { expect, test } from "vitest";
import { retrying, runFake } from "../support/fake-vendor.js";

test("a slow answer after one retry completes; retries that go on are stopped", async () => {
  const options = { override: retrying, onFallback: () => {} };
  const retry = `await say({ type: "retry", why: "HTTP 529" }); await sleep(2500);`;
  const [slow, endless] = await Promise.all([
    runFake(`${retry} await say(text("ok"), END)`, options),
    runFake(`for (;;) { ${retry} }`, options),
  ]);
  expect([slow.status, endless.error.kind]).toEqual(["completed", "overloaded"]);
});

test("someone else's 401 in mid-run does not stop it", async () => {
  const body = `await say(text("a"), { type: "retry", why: "MCP server: 401 Unauthorized" }); await sleep(200); await say(END)`;
  expect((await runFake(body, { override: retrying })).status).toBe("completed");
});

test.each([
  [`console.error("Indexed 500 files\\nTypeError: x"); process.exit(1)`, "crashed"],
  [`await say({ type: "end", ok: false, reason: "429 Too many tokens, please wait" })`, "rate-limit"],
  [`await say(START, text("one"), END, START, text("half"))`, "incomplete"],
  [`console.error("No such session: x"); process.exit(1)`, "session-not-found"],
])("%s is %s", async (body, kind) => expect((await runFake(body)).error.kind).toBe(kind));
