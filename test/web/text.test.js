import { execFileSync } from "node:child_process";
import { chmodSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { applyPatch } from "diff";
import fc from "fast-check";
import { marked } from "marked";
import { expect, test } from "vitest";
import { showCall } from "../../src/frontends/web/calls.ts";
import { diffOfEdit, diffsOfChanges } from "../../src/frontends/web/diffs.ts";
import { PieceReader } from "../../src/frontends/web/page/piece-reader.ts";
import { FIRST_CUT, MAX_CODE, nextCut, pieceOf } from "../../src/frontends/web/page/pieces.ts";
import { percent, relativeTime } from "../../src/frontends/web/page/words.ts";
import { replay } from "../../src/frontends/web/replay.ts";
import { codeOf } from "../../src/frontends/web/snippets.ts";
import { advance } from "../../src/frontends/web/turns.ts";
import { checkout, git, scratch, writeFiles } from "../support/index.js";

const SEEDED = { seed: 8, numRuns: 40 };
const settings = { agent: "acme", permission: "read-only" };

function cutsOf(text, cuts = [FIRST_CUT]) {
  for (let cut = nextCut(text, cuts.at(-1)); cut; cut = nextCut(text, cut)) cuts.push(cut);
  return cuts;
}
const piecesOf = (text) => cutsOf(text).map((cut, index, cuts) => pieceOf(text, cut, cuts[index + 1]));
const blocksOf = (text) => piecesOf(text).flatMap((piece) => marked.lexer(piece));

test("a text is cut into bounded pieces of whole characters, the same whether it streamed or not", () => {
  const word = fc.constantFrom("a ", "b", "\n", "\n\n", "\r\n", "```\n", "~~~js\n", "😀", "|a|\n|-|\n", "- x\n");
  const run = fc.tuple(word, fc.constantFrom(1, 1, 40, 13_000)).map(([text, times]) => text.repeat(times));
  const texts = fc.array(run, { size: "medium", maxLength: 20 }).map((runs) => runs.join(""));
  fc.assert(
    fc.property(texts, fc.nat(100), (text, percent) => {
      expect(cutsOf(text, cutsOf(text.slice(0, (text.length * percent) / 100)))).toEqual(cutsOf(text));
      expect(piecesOf(text).every((piece) => piece.length <= MAX_CODE && piece.isWellFormed())).toBe(true);
    }),
    SEEDED,
  );
});

test("a code block or a table that is longer than a piece stays what it is", () => {
  const code = "# not a heading\n\n*not emphasis*\n".repeat(9000);
  const blocks = blocksOf(`\`\`\`sh\n${code}\`\`\`\n`);
  expect(blocks.length).toBeGreaterThan(1);
  expect(new Set(blocks.map(({ type, lang }) => `${type} ${lang}`))).toEqual(new Set(["code sh"]));
  expect(blocks.flatMap(({ text }) => text.match(/.+/g))).toEqual(code.match(/.+/g));

  const tables = blocksOf(`| a | b |\n|---|---|\n${"| 1 | 2 |\n".repeat(9000)}`);
  expect(tables.length).toBeGreaterThan(1);
  expect(tables.flatMap(({ rows }) => rows)).toHaveLength(9000);
});

test("any prompt reaches a shell and a program as it was written", () => {
  const hostile = fc.constantFrom("'", '"', "$(echo x)", "`echo x`", "\\", "\n", "-", "*", "~", " ", "é", "!", "a");
  fc.assert(
    fc.property(fc.string({ unit: hostile, minLength: 2 }), (prompt) => {
      const { commandLine, program } = codeOf({ prompt, settings, parts: [] }, [], { root: "/my work" });
      const line = `reins() { printf '%s\\0' "$@"; }\n${commandLine}`;
      const words = execFileSync("sh", ["-c", line], { encoding: "utf8" }).split("\0").slice(0, -1);
      const last = prompt.startsWith("-") ? ["--", prompt] : [prompt];
      expect(words).toEqual(["run", "acme", "--cwd", "/my work", "--permission", "read-only", ...last]);
      expect(JSON.parse(/^ {2}prompt: (.*),$/m.exec(program)[1])).toBe(prompt);
    }),
    SEEDED,
  );
});

test("list numbers and link definitions hold across pieces, also while the text streams", () => {
  const items = "1. An item with a [link][docs], and enough words to fill a line of some length.\n".repeat(300);
  const text = `${items}\nThe end.\n\n[docs]: https://example.invalid/docs\n`;
  for (const step of [37, text.length]) {
    const reader = new PieceReader((tokens) => tokens);
    let read;
    for (let end = text.length - 40 * step; !read?.isWhole || end <= text.length; end += step)
      read = reader.read(text.slice(0, Math.max(0, end)), 8000);
    const lists = read.pieces.flat().filter(({ type }) => type === "list");
    expect(lists.length).toBeGreaterThan(3);
    expect(lists.flatMap(({ start, items }) => items.map((_, at) => start + at))).toEqual(
      Array.from({ length: 300 }, (_, at) => at + 1),
    );
    expect(JSON.stringify(lists).match(/"href":"https:..example.invalid.docs"/g)).toHaveLength(300);
  }
});

test("a gauge rounds down, and a time keeps its hours", () => {
  expect([99.6, 99.99, 42, 100, 0.3].map(percent)).toEqual(["99.6%", "99.9%", "42%", "100%", "0.3%"]);
  const hours = (count) => relativeTime(new Date(count * 3_600_000).toISOString(), 0);
  expect([35, 53, -48, 1.5].map(hours)).toEqual(["in 35 hours", "in 2 days 5 hours", "2 days ago", "in 90 minutes"]);
});

test("copied code has the server's flags, but gives no agent another's endpoint or key", () => {
  const flags = { agent: "acme", baseUrl: "http://localhost:1", apiKeyEnv: "MY_KEY", timeout: 9, approve: ["Write"] };
  const code = (agent) =>
    codeOf({ prompt: "hi", settings: { ...settings, agent }, flags, parts: [] }, [], { root: "/w" });
  expect(code("acme").commandLine).toContain(
    "--base-url http://localhost:1 --api-key-env MY_KEY --timeout 9 --approve Write",
  );
  expect(code("acme").program).toMatch(/baseUrl: "http:.*"approve":\["Write"].*timeoutMs: 9000.*env\["MY_KEY"\]/s);
  expect(code("other").commandLine).toBe("reins run other --timeout 9 --cwd /w --permission read-only hi");
});

test("every part of a call's input is on show, and only a path is shortened", () => {
  const input = { changes: [{ path: "/work/a", diff: "+1\n+2" }], command: ["rm", "/work/b"], force: false, env: {} };
  expect(showCall({ input }, "/work").fields).toEqual([
    ["changes.path", "a"],
    ["changes.diff", "+1\n+2"],
    ["command", '["rm","/work/b"]'],
    ["force", "false"],
    ["env", "{}"],
  ]);
});

test("an approval's diff is against the file as it is, and reads no file outside the folder", () => {
  const [root, outside] = [scratch({ a: "1\n2\n3\n4\n5\n6\n7\n8\n", twice: "x\nx\n" }), scratch({ b: "private\n5\n" })];
  const diffOf = (edit) => showCall({ edits: [edit], input: {} }, root, true).diffs[0];
  const fragment = { oldText: "5", newText: "$& five", isWhole: false };
  expect(diffOf({ path: join(root, "a"), ...fragment })).toMatchObject({
    path: "a",
    hunks: [{ oldStart: 2, lines: [" 2", " 3", " 4", "-5", "+$& five", " 6", " 7", " 8"] }],
  });
  expect(diffOf({ path: join(outside, "b"), ...fragment }).hunks).toEqual([{ lines: ["-5", "+$& five"] }]);
  expect(diffOf({ path: join(root, "twice"), ...fragment, oldText: "x" }).note).toContain("more than once");
  const whole = (path) => diffOf({ path, newText: "new\n", isWhole: true }).status;
  expect([whole(join(root, "new")), whole(join(outside, "b"))]).toEqual(["added", "replaced"]);
});

test("an edit's diff turns its old text into its new", () => {
  const text = fc.array(fc.constantFrom("a\n", "b\n", "\n", "-c\n", "+\n", "@@\n", "\\ d\n"), { minLength: 1 });
  fc.assert(
    fc.property(text, text, (before, after) => {
      const [oldText, newText] = [before.join(""), after.join("")];
      expect(applyPatch(oldText, { hunks: diffOfEdit({ oldText, newText, isWhole: true }).hunks })).toBe(newText);
    }),
    SEEDED,
  );
});

test("each file gets its own part of a patch, whatever its name or kind", () => {
  const odd = 'é "q"\tb.txt';
  const cwd = checkout({ [odd]: "x\n", binary: "\0a", dash: "-- a/x\n", link: "1\n", mode: "m\n" });
  rmSync(join(cwd, "link"));
  symlinkSync("dash", join(cwd, "link"));
  chmodSync(join(cwd, "mode"), 0o755);
  writeFiles(cwd, { [odd]: "y\n", binary: "\0b", dash: "++ b/y\n" });
  const files = [odd, "binary", "dash", "link", "mode"].map((path) => ({ path }));
  const diffs = diffsOfChanges({ files, patch: git(cwd, "diff", "--binary") });
  expect(diffs.map(({ hunks, note }) => [hunks.flatMap(({ lines }) => lines).join(" "), note])).toEqual([
    ["-x +y", undefined],
    ["", expect.stringContaining("binary")],
    ["--- a/x +++ b/y", undefined],
    [expect.stringContaining("-1 +dash"), "Its mode changes from 100644 to 120000."],
    ["", "Its mode changes from 100644 to 100755."],
  ]);
});

test("an approval and its call are one card, whichever comes first", () => {
  const call = { id: "1", name: "Shell", kind: "execute", input: "asked about" };
  const [question, seen] = [
    { type: "approval", key: "k", call },
    { type: "tool.call", ...call, input: "" },
  ];
  for (const order of [
    [question, seen],
    [seen, question],
  ]) {
    const steps = [{ type: "start", prompt: "go", settings }, ...order];
    const [{ parts }] = advance(
      [],
      steps.map((step) => ({ ...step, turn: 0 })),
    );
    expect(parts).toMatchObject([{ call, key: "k" }]);
  }
});

test("a stored tool result opens no turn, a turn's usage is that of its messages, and one with no answer says so", () => {
  const result = { type: "tool.result", id: "1", output: "", isError: false };
  const steps = replay(
    [
      { role: "user", content: [{ type: "text", text: "first" }] },
      { role: "assistant", content: [{ type: "tool.call", id: "1" }], usage: { outputTokens: 2 } },
      { role: "user", content: [result] },
      { role: "assistant", content: [{ type: "text", text: "done" }], usage: { outputTokens: 3 } },
      { role: "user", content: [{ type: "command", name: "/compact" }] },
      { role: "user", content: [{ type: "text", text: "last" }] },
    ],
    settings,
    "ref",
    "/work",
  );
  expect(steps.flat().filter(({ type }) => type !== "ready")).toMatchObject([
    { type: "start", prompt: "first" },
    { type: "tool.call" },
    result,
    { type: "message", text: "done" },
    { type: "end", usage: { outputTokens: 5 } },
    { type: "start", prompt: "/compact" },
    { type: "end", status: "completed" },
    { type: "start", prompt: "last" },
    { type: "end", status: "unanswered" },
  ]);
});
