import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { allowedWords, wordsOf } from "../../src/util/shell-words.ts";
import { fuzzing, scratch } from "../support/index.js";

test.for([
  ["git diff", ["git", "diff"]],
  [`  git\t'diff' "a b" c\\ d ''`, ["git", "diff", "a b", "c d", ""]],
  ["git diff '$(x); `y`' *", ["git", "diff", "$(x); `y`", "*"]],
  ...[
    "git difftool",
    "git",
    "",
    "X=1 git diff",
    "./git diff",
    "git -c a=b diff",
    "git\u00a0diff",
    "git diff 'open",
  ].map((each) => [each]),
  ...[
    "&& ls",
    "; ls",
    "| sh",
    "> a",
    "< a",
    "&",
    "$(ls)",
    "`ls`",
    '"$HOME"',
    "\nls",
    "\rls",
    "\\\nls",
    "# x",
    "\0",
  ].map((each) => [`git diff ${each}`]),
])('with "git diff" allowed, %j gives %j', ([command, words]) => {
  expect(allowedWords(command, ["npm test", "git diff"])).toEqual(words);
});

const unit = fc.constantFrom(..."ab  \t\n\r'\"\\$`#;&|<>()*?=!é-");

test("a shell reads each command that is taken as the same words, and as nothing more", () => {
  const cwd = scratch();
  fc.assert(
    fc.property(fc.array(fc.string({ unit, maxLength: 12 }), { minLength: 200, maxLength: 200 }), (tails) => {
      const taken = tails.map((tail) => `show ${tail}`).filter(wordsOf);
      const input = `set -f; show() { printf '%s\\0' show "$@"; printf '\\1'; }\n${taken.join("\n")}\n`;
      const printed = execFileSync("sh", { input, cwd, encoding: "utf8" }).split("\u0001").slice(0, -1);
      expect(printed.map((each) => each.split("\0").slice(0, -1))).toEqual(taken.map(wordsOf));
    }),
    fuzzing(30),
  );
});

test("any words, quoted, are read back", () => {
  const word = fc.string({ unit: fc.oneof(unit, fc.string({ unit: "grapheme", maxLength: 1 })) });
  fc.assert(
    fc.property(fc.array(word, { minLength: 1 }), (words) => {
      expect(wordsOf(words.map((each) => `'${each.replaceAll("'", "'\\''")}'`).join(" "))).toEqual(words);
    }),
    fuzzing(300),
  );
});

test("a command of megabytes is read", () => {
  const long = "a\\b".repeat(3_000_000);
  expect(wordsOf(`echo "${long}"`)?.[1] === long).toBe(true);
});
