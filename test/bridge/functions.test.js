import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { z } from "zod";
import { acmeReins } from "../support/fake-vendor.js";
import { player } from "./support.js";

const only = (run, input) => ({ functions: { work: { description: "Works.", input, run } } });

test.for([
  ["a Standard Schema", z.object({ id: z.number() })],
  ["a JSON Schema", { type: "object", properties: { id: { type: "number" } }, required: ["id"] }],
])("a function is listed with %s, and gets only input that fits", async ([, input]) => {
  const { play } = await player();
  const inputs = [];
  const { value, ofType } = await play(
    `return [(await ask("tools/list")).tools, await call("work", { id: 7 }), await call("work", { id: "x" }), await call("other")]`,
    only((given) => ({ calls: inputs.push(given) }), input),
  );
  expect(value).toMatchObject([
    [{ name: "work", description: "Works.", inputSchema: { properties: { id: { type: "number" } } } }],
    '{"calls":1}',
    expect.stringMatching(/not valid.*id.*number/s),
    "There is no tool other.",
  ]);
  expect(inputs).toEqual([{ id: 7 }]);
  expect(ofType("tool.result").map(({ isError }) => isError)).toEqual([false, true]);
});

test("a throw is the tool's error, and the run goes on", async () => {
  const { play } = await player();
  const { value } = await play(
    `return ask("tools/call", { name: "work" })`,
    only(() => Promise.reject(new Error("No stock."))),
  );
  expect(value).toMatchObject({ isError: true, content: [{ text: "No stock." }] });
});

test("a cancel aborts a function, and does not wait for it", async () => {
  const { play } = await player();
  const cancel = new AbortController();
  const signals = [];
  const never = (_, { signal }) => new Promise(() => signals.push(signal) && cancel.abort());
  const { status } = await play(`await call("work")`, { ...only(never), signal: cancel.signal });
  expect([status, signals[0].aborted]).toEqual(["cancelled", true]);
});

test("the idle limit waits for a function, and not for a silent vendor", async () => {
  const { play } = await player({ idleTimeoutMs: 2500, ...only(() => sleep(4000, "late")) });
  const [waited, silent] = await Promise.all([play(`return call("work")`), play("await sleep(20_000)")]);
  expect([waited.value, silent.status]).toEqual(["late", "timeout"]);
});

test("only the run itself can call, and only while it lasts", async () => {
  const { play } = await player({ permission: "full" });
  const calls = [];
  const { value: spelled } = await play(
    "return [...JSON.stringify(server)]",
    only(() => calls.push("ended")),
  );
  const { value } = await play(
    `const forged = { url: server.url, headers: { Authorization: server.headers.Authorization.replace(/.$/, "x") } };
    return [await call("work", {}, ${spelled.join("")}), await ask("tools/list", {}, forged), await ask("tools/list", {}, { url: server.url }), await call("work")]`,
    only(() => calls.push("own")),
  );
  expect([value, calls]).toEqual([["The run is over.", 403, 403, "1"], ["own"]]);
});

test("runs at once with the same function names each reach their own", async () => {
  const { play } = await player();
  const words = ["heron", "egret", "ibis"];
  const results = await Promise.all(
    words.map((word) =>
      play(
        `return call("work")`,
        only(() => sleep(50, word)),
      ),
    ),
  );
  expect(results.map(({ value }) => value)).toEqual(words);
});

test("a proxy is told to leave loopback alone, and a run without the bridge is not changed", async () => {
  const { play } = await player({ env: { HTTPS_PROXY: "http://127.0.0.1:9", NO_PROXY: "example.test" } });
  const program = "return [process.env.NO_PROXY, Boolean(server)]";
  expect(
    (
      await play(
        program,
        only(() => 1),
      )
    ).value,
  ).toEqual([expect.stringMatching(/example.test.*127.0.0.1/), true]);
  expect((await play(program)).value).toEqual(["example.test", false]);
});

test("a question reaches onQuestion, and its answer the agent", async () => {
  const { play } = await player({ onQuestion: ({ question, options }) => `${question} ${options.length}` });
  const { value } = await play(
    `return [await call("ask_question", { question: "Why?" }), await call("ask_question", { question: "Which?", options: ["a"] })]`,
  );
  expect(value).toEqual(["Why? 0", "Which? 1"]);
});

test.for([
  [{ functions: { run_command: { description: "x", run() {} } } }, /tool of Reins' own/],
  [{ functions: { "two words": { description: "x", run() {} } } }, /two words/],
  [{ functions: { work: { run() {} } } }, /description/],
  [only(() => 1, z.string()), /schema of an object/],
  [{ mcp: { "reins-bridge": { command: "node" } } }, /own server/],
  [{ policy: { commands: ["npm test && ls"] } }, /plain words/],
  [{ policy: { commands: ["npm *"] } }, /plain words/],
  [{ policy: { denyRead: ["~/.ssh"] } }, /would match nothing/],
  [{ permission: "full", policy: { denyRead: [".env"] } }, /cannot be held/],
  [{ permission: "full", policy: { network: false } }, /cannot be held/],
])("%j is refused", async ([options, message]) => {
  const { reins } = await player();
  await expect(reins.run({ prompt: "1", ...options })).rejects.toThrow(message);
});

test("a vendor that takes no MCP server refuses by the name of the caller's option", async () => {
  const reins = await acmeReins();
  await expect(reins.run({ prompt: "Hi", ...only(() => 1) })).rejects.toMatchObject({
    code: "unsupported-option",
    message: expect.stringContaining("functions"),
  });
});
