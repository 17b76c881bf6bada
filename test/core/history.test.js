import { spawnSync } from "node:child_process";
import { readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { ACME_SPEC } from "../support/acme.js";
import { acmeReins } from "../support/fake-vendor.js";
import { CLI, reinsCommand, scratch, writeFiles } from "../support/index.js";

const history = {
  path: "{home}/chats/{sessionRef}.jsonl",
  rules: [
    { when: { id: "$any" }, emit: { type: "conversation", sessionRef: "$.id", cwd: "$.cwd", parent: "$.parent" } },
    { when: { role: "$any" }, emit: { type: "entry", id: "$.n", role: "$.role" } },
    { emit: { type: "message", text: "$.text" } },
    { when: { tool: "$any" }, emit: { type: "tool.call", id: "$.tool", name: "cat" } },
    { when: { tokens: "$any" }, emit: { type: "usage", outputTokens: "$.tokens" } },
  ],
};
const spec = { ...parse(readFileSync(ACME_SPEC, "utf8")), history, home: { default: "~/.acme" } };
const lines = (...records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

async function stored(files, repeats) {
  const cwd = scratch();
  const home = scratch(files(cwd));
  return {
    home,
    reins: await acmeReins({ cwd, home, override: { history: { ...history, repeats }, tools: { read: ["cat"] } } }),
  };
}

test("a fork starts with its parent's records, nothing appears twice, and a half-written line is skipped", async () => {
  const call = { n: "2", role: "assistant", tool: "t" };
  const { reins } = await stored((cwd) => ({
    "chats/a.jsonl": lines({ id: "a", cwd }, { n: "1", role: "user", text: "one" }, { text: "injected" }, call, call, {
      n: "3",
      role: "user",
      text: "later",
    }),
    "chats/b.jsonl": `${lines({ id: "b", cwd, parent: { sessionRef: "a", records: 5 } }, { n: "4", role: "user", text: "two" })}{"role":"user","te`,
  }));
  expect((await reins.history({ sessionRef: "b" })).map(({ content }) => content)).toEqual([
    [{ type: "text", text: "one" }],
    [{ type: "tool.call", id: "t", name: "cat", kind: "read", input: {} }],
    [{ type: "text", text: "two" }],
  ]);
});

test("a folder's conversations come newest first, and `continue` takes the newest", async () => {
  const chat = (id, cwd) => ({ [`chats/${id}.jsonl`]: lines({ id, cwd }, { role: "user", text: `about ${id}` }) });
  const { reins, home } = await stored((cwd) => ({
    ...chat("new", cwd),
    ...chat("old", cwd),
    ...chat("other", "/elsewhere"),
  }));
  utimesSync(join(home, "chats/old.jsonl"), 1, 1);
  expect(await reins.conversations()).toMatchObject([{ sessionRef: "new", title: "about new" }, { sessionRef: "old" }]);
  expect((await reins.run({ prompt: "hi", continue: true })).sessionRef).toBe("new");
  await expect(reins.run({ prompt: "hi", continue: true, cwd: scratch() })).rejects.toThrow("no stored conversation");
});

test.each(["../secret", "*", "", "a/../../secret"])("the id %j leads nowhere", async (sessionRef) => {
  const { reins } = await stored(() => ({ "secret.jsonl": lines({ id: sessionRef }, { role: "user", text: "x" }) }));
  await expect(reins.history({ sessionRef })).rejects.toMatchObject({ code: "invalid-option" });
});

async function collect(items) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

test.each([undefined, "replace"])("messages() gives what history() does, with repeats: %s", async (repeats) => {
  const { reins, home } = await stored(() => ({}), repeats);
  // Long texts, so that a message is changed again after others have been given out.
  const text = fc.constantFrom("short", "long ".repeat(9000));
  const said = fc.record({ n: fc.nat(8), text, tool: fc.constantFrom("a", "b", undefined) });
  const record = fc.oneof(
    said.map((each) => ({ ...each, n: each.n || undefined, role: each.n % 2 ? "user" : "assistant" })),
    fc.record({ tokens: fc.nat(9) }),
  );
  const isAlike = async (records) => {
    writeFiles(home, { "chats/a.jsonl": lines({ id: "a" }, { role: "user", text: "first" }, ...records) });
    expect(await collect(reins.messages({ sessionRef: "a" }))).toEqual(await reins.history({ sessionRef: "a" }));
  };
  await fc.assert(fc.asyncProperty(fc.array(record, { maxLength: 25, size: "max" }), isAlike), {
    seed: 4,
    numRuns: 40,
  });
  await expect(collect(reins.messages({ sessionRef: "b" }))).rejects.toMatchObject({ code: "not-found" });
});

test("the command prints a history that is larger than its heap, which history() cannot hold", () => {
  const said = lines({ role: "user", text: "Some words. ".repeat(1000) });
  const home = scratch({
    ".acme/chats/a.jsonl": lines({ id: "a" }) + said.repeat(5000),
    ".config/reins/specs/acme.json": spec,
  });
  const inSmallHeap = (...args) =>
    spawnSync(process.execPath, ["--max-old-space-size=40", ...args], {
      cwd: home,
      env: { HOME: home },
      maxBuffer: 2 ** 27,
    });
  expect(JSON.parse(inSmallHeap(CLI, "history", "acme", "a", "--json", "--no-raw").stdout)).toHaveLength(5000);
  const holding = `const reins = await (await import(${JSON.stringify(join(CLI, "../index.js"))})).createReins();
    await reins.history({ agent: "acme", sessionRef: "a", raw: false });`;
  expect(String(inSmallHeap("--input-type=module", "-e", holding).stderr)).toContain("heap out of memory");
});

test("serve gives a history as one frame", async () => {
  const cwd = scratch();
  const texts = ["one\u2028", "two"];
  const home = scratch({
    ".acme/chats/a.jsonl": lines({ id: "a", cwd }, ...texts.map((text) => ({ role: "user", text }))),
    ".config/reins/specs/acme.json": spec,
  });
  const input = lines({ type: "call", id: 1, tool: "history", params: { agent: "acme", sessionRef: "a" } });
  const { stdout } = await reinsCommand(["serve"], { cwd, env: { HOME: home }, input });
  expect(JSON.parse(stdout.split(/[\n\u2028]/)[1])).toMatchObject({
    type: "result",
    id: 1,
    output: texts.map((text) => ({ content: [{ text }] })),
  });
});
