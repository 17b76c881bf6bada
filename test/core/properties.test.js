import { readFileSync } from "node:fs";
import { Readable } from "node:stream";
import fc from "fast-check";
import { parse as parseToml } from "smol-toml";
import { expect, test } from "vitest";
import { Answer } from "../../src/events/answer.ts";
import { Redactor } from "../../src/events/secrets.ts";
import { extractJson, ReinsError } from "../../src/index.ts";
import { compileMatch, compileValue, ExpressionError } from "../../src/rules/expressions.ts";
import { joinFragments } from "../../src/rules/fragments.ts";
import { compileRule, compileRules } from "../../src/rules/rules.ts";
import { toJson } from "../../src/rules/template.ts";
import { specProblem } from "../../src/spec/check.ts";
import { parseYaml } from "../../src/spec/yaml.ts";
import { readLines } from "../../src/util/lines.ts";
import { ACME_SPEC } from "../support/acme.js";

fc.configureGlobal({ seed: 20270102, numRuns: 200 });

const awkward = fc.constantFrom(
  "\u2028",
  "\u0085",
  "{model}",
  "{cwd}",
  "$&",
  "$.a",
  '"',
  "\\",
  "-",
  " ",
  "é",
  "😀",
  "{env:X}",
  "\x7f",
  "__proto__",
);
const text = fc.array(fc.oneof(awkward, fc.string({ unit: "grapheme", maxLength: 3 }))).map((parts) => parts.join(""));
const cut = (whole, places) => {
  const at = [0, ...places.map((place) => place % (whole.length + 1)).sort((a, b) => a - b), whole.length];
  return at.slice(1).map((end, index) => whole.slice(at[index], end));
};
const places = fc.array(fc.nat());

test("lines survive any chunking and either line ending", () =>
  fc.assert(
    fc.asyncProperty(fc.array(text), fc.constantFrom("\n", "\r\n"), places, async (lines, ending, at) => {
      const read = [];
      const bytes = Buffer.from(lines.map((line) => line + ending).join(""));
      await readLines(Readable.from(cut(bytes, at), { objectMode: false }), (line) => read.push(line));
      expect(read).toEqual(lines);
    }),
  ));

test("a value stays one argument, variable or setting, exactly as given, or is refused", () =>
  fc.assert(
    fc.property(text, (model) => {
      const part = {
        args: ["--model", "{model}", "{other}"],
        env: { M: "<{model}>", J: { m: "{model}", gone: 1 } },
        also: [{ env: { J: { gone: null } } }],
      };
      const join = () => joinFragments([{ label: "model", part }], { model, cwd: "/" }, {}, []);
      if (model.startsWith("-")) return void expect(join).toThrow("read as a flag");
      const { args, env } = join();
      expect([args, env.M, JSON.parse(env.J)]).toEqual([["--model", model, "{other}"], `<${model}>`, { m: model }]);
      expect(env.J).not.toContain("{env:");
      expect(parseToml(`a = ${toJson([model])}`).a).toEqual([model]);
    }),
  ));

test("rules fire in order, once for each fitting item, and pass values through untouched", () =>
  fc.assert(
    fc.property(fc.array(fc.record({ ok: fc.boolean(), value: text })), (list) => {
      const emitted = [];
      const rules = [
        { each: "$.list", where: { ok: true }, emit: { type: "message", text: "$item.value" } },
        { unless: { list: null }, end: "completed" },
      ];
      compileRules(rules)({ list }, (each) => emitted.push(each.text ?? each.status));
      expect(emitted).toEqual([...list.filter(({ ok }) => ok).map(({ value }) => value), "completed"]);
    }),
  ));

test("a list of rules fires as its rules do one by one", () => {
  const word = fc.constantFrom("a", "b", "c");
  const wanted = fc.oneof(word, fc.array(word, { maxLength: 2 }), fc.constantFrom("$any", null, 1));
  const when = fc.dictionary(fc.constantFrom("type", "kind", "inner.type"), wanted);
  const value = fc.oneof(word, fc.constantFrom(undefined, null, 1));
  const record = fc.record({ type: value, kind: value, inner: fc.record({ type: value }) });
  fc.assert(
    fc.property(fc.array(when, { maxLength: 8 }), fc.array(record), (conditions, records) => {
      const rules = conditions.map((when, id) => ({ when, emit: { type: "message", id } }));
      const fired = (rulesets) => {
        const ids = [];
        for (const each of records) for (const ruleset of rulesets) ruleset(each, ({ id }) => ids.push(id));
        return ids;
      };
      expect(fired([compileRules(rules)])).toEqual(fired(rules.map(compileRule)));
    }),
  );
});

const key = fc.constantFrom(
  "a",
  "0",
  "a.b",
  "length",
  "constructor",
  "__proto__",
  "$first",
  "$sum",
  "$lookup",
  "$text",
  "$json",
  "$capture",
  "$match",
);
const leaf = fc.constantFrom("$", "$.a", "$.a.*.b", "$item.0", "$.constructor", "$any", "$..", "(", "a", 1, null, true);
const { tree } = fc.letrec((tie) => ({
  tree: fc.oneof(
    { maxDepth: 3 },
    leaf,
    fc.array(tie("tree"), { maxLength: 3 }),
    fc.dictionary(key, tie("tree"), { maxKeys: 2 }),
  ),
}));

test("any expression is either refused with a reason or safe on any record", () =>
  fc.assert(
    fc.property(tree, fc.oneof(tree, fc.jsonValue()), (expression, record) => {
      for (const compile of [compileMatch, compileValue]) {
        let compiled;
        try {
          compiled = compile(expression);
        } catch (error) {
          expect(error).toBeInstanceOf(ExpressionError);
          continue;
        }
        expect(typeof compiled(record, record)).not.toBe("function");
      }
    }),
    { numRuns: 3000 },
  ));

test("a damaged spec is read or refused with a place, and never crashes the loader", () => {
  const spec = readFileSync(ACME_SPEC, "utf8");
  const junk = fc.constantFrom(
    "",
    ":",
    "{",
    "]",
    "&a ",
    "*a",
    "<<: ",
    "\t",
    "\n",
    "null",
    "!!binary ",
    "? ",
    "$",
    "---\n",
    '"',
    "- ",
  );
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(spec.length), fc.nat(12), junk), { minLength: 1, maxLength: 3 }), (edits) => {
      const damaged = edits.reduce((all, [at, length, put]) => all.slice(0, at) + put + all.slice(at + length), spec);
      try {
        const { data, locate } = parseYaml("s.yaml", damaged);
        expect(locate(specProblem(data, {})?.path ?? [], false)).toMatch(/^\d+:\d+$/);
      } catch (error) {
        if (!ReinsError.isInstance(error)) throw error;
        expect(error.message).toMatch(/^s\.yaml:\d+:\d+: /);
      }
    }),
  );
});

/** An Answer, and the text that a reader of its events ends up with. */
function followed() {
  const reader = { text: "" };
  const add = (text) => {
    reader.text += text;
  };
  const withdraw = (text) => {
    expect(reader.text.endsWith(text)).toBe(true);
    reader.text = reader.text.slice(0, -text.length);
  };
  return [new Answer({ add, withdraw }), reader];
}

test("messages come out once, however much of each was streamed", () =>
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.string({ minLength: 1 }), fc.nat(), fc.boolean())), (messages) => {
      const [answer, reader] = followed();
      for (const [index, [words, count, isCalled]] of messages.entries()) {
        const whole = `${index}:${words}`;
        const streamed = whole.slice(0, count % (whole.length + 1));
        if (streamed) answer.delta(streamed);
        if (isCalled) answer.toolCalled();
        answer.whole(whole);
        expect(answer.text).toBe(whole);
      }
      expect(reader.text).toBe(messages.map(([words], index) => `${index}:${words}`).join(""));
    }),
  ));

test("the answer is the same whether a transport sends deltas, whole messages or both, with ids or without", () => {
  const ending = fc.constantFrom("stop", "call", "output-limit", "discarded");
  const form = fc
    .record({ deltas: fc.boolean(), whole: fc.boolean(), ids: fc.boolean() })
    .filter((f) => f.deltas || f.whole);
  fc.assert(
    fc.property(
      fc.array(fc.tuple(fc.stringMatching(/^[ab ]{0,3}[ab]$/), ending)),
      form,
      (replies, { deltas, whole, ids }) => {
        const [answer, reader] = followed();
        const expected = { answer: "", carried: "", kept: "" };
        for (const [index, [text, end]] of replies.entries()) {
          const id = ids ? `m${index}` : undefined;
          for (const piece of deltas ? text : "") answer.delta(piece, id);
          if (whole) answer.whole(text, id);
          if (end === "call") answer.toolCalled();
          else answer.finished(end);
          if (end === "discarded") continue;
          expected.answer = expected.carried + text;
          expected.carried = end === "output-limit" ? expected.answer : "";
          expected.kept += text;
        }
        expect([answer.text, reader.text]).toEqual([expected.answer, expected.kept]);
      },
    ),
  );
});

test("a secret is masked however it is split, and nothing else is lost", () =>
  fc.assert(
    fc.property(fc.array(fc.constantFrom("sk-sk-12345", "sk-", "s", " ")), places, (parts, at) => {
      const [whole, mask] = [parts.join(""), new Redactor(["sk-sk-12345"]).stream()];
      expect([...cut(whole, at).map((piece) => mask(piece)), mask()].join("")).toBe(
        whole.replaceAll("sk-sk-12345", "[redacted]"),
      );
    }),
  ));

test("extractJson finds any object in prose", () =>
  fc.assert(
    fc.property(fc.jsonValue(), fc.constantFrom(0, 2), (value, indent) => {
      const json = JSON.stringify({ value }, null, indent);
      expect(extractJson(`As [1] says, {this} is it: ${json} (see [2]).`)).toEqual(JSON.parse(json));
    }),
  ));
