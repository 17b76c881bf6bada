import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createReins } from "../../src/index.ts";
import { ACME_SPEC } from "../support/acme.js";
import { scratch } from "../support/index.js";

const ACME = readFileSync(ACME_SPEC, "utf8");
const load = (text) => createReins({ config: false, specs: [join(scratch({ "acme.yaml": text }), "acme.yaml")] });
const also = (part) => ["    prompt: stdin", `    also: [${part}]`];
const emit = (event) => ["{ type: error, message: $.reason }", event];
const acp = (fields) => ["errors:", `  acp: { ${fields} }\nerrors:`];

test.for([
  [["prompt: stdin", 'prompt: { args: ["{promt}"] }'], '"{promt}"', "Did you mean {prompt}?"],
  [also('{ env: { A: "{modl.id}" } }'), '"{modl.id}"', "Did you mean {model}?"],
  [also('{ args: ["{item.path}"] }'), '"{item.path}"', "needs an `each`"],
  [also('{ vars: { tools: [a] }, args: ["{vars.tool}"] }'), '"{vars.tool}"', "Did you mean {vars.tools}?"],
  [also("{ when: { permision: none } }"), "none }", 'Did you mean "permission"?'],
  [also("{ when: { permission: readonly } }"), "readonly", 'Did you mean "read-only"?'],
  [also("{ unless: [{ effort: [low, hi] }] }"), "[low, hi]", "no value of effort"],
  [also('{ when: { isolated: "true" } }'), '"true"', "no value of isolated"],
  [also("{ when: readonly }"), "readonly", "expected a map"],
  [also("{ each: image }"), "image }", 'Did you mean "images"?'],
  [["errors:", "shared: { also: [{ when: { permision: none } }] }\nerrors:"], "none }", "shared.also[0].when"],
  [emit("{ type: error, kind: rate_limit }"), "rate_limit", 'Did you mean "rate-limit"?'],
  [emit("{ type: error, kind: { $lookup: [$.code, { a: auht }] } }"), "{ $lookup", 'Did you mean "auth"?'],
  [emit("{ type: finish, reason: length }"), "length", "no reason of `finish`"],
  [emit("{ type: error, text: $.reason }"), "$.reason", "no field of `error`"],
  [emit("{ type: usage, from: $.usage, shape: antropic }"), "antropic", 'Did you mean "anthropic"?'],
  [
    ["- when: { type: start }", "- use: stream-json.txt\n        - when: { type: start }"],
    "stream-json.txt",
    'Did you mean "text"?',
  ],
  [acp("plugin: { notiseText: a }"), "a }", 'Did you mean "noticeText"?'],
  [acp("permissions: { edit: { session: { mod: plan } } }"), "plan", 'Did you mean "mode"?'],
  [acp("preset: apc"), "apc", 'Did you mean "acp"?'],
  [also("{ files: { a.js: { $file: ../../etc/passwd } } }"), "{ $file", "not a file in the spec's folder"],
])("%j is refused at its place", async ([[old, slip], at, message]) => {
  const text = ACME.replace(old, () => slip);
  const error = await load(text).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "invalid-spec", message: expect.stringContaining(message) });
  const [, line, column] = /acme\.yaml:(\d+):(\d+)/.exec(error.message);
  expect(text.split("\n")[line - 1].slice(column - 1, column - 1 + at.length)).toBe(at);
});

test("braces that are no near miss stay text", async () => {
  const [old, part] = also('{ args: ["{name}", "$\x7bHOME}", "{env:KEY}"] }');
  await expect(load(ACME.replace(old, () => part))).resolves.toBeDefined();
});
