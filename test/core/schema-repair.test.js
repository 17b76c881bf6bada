import { describe, expect, test } from "vitest";
import { z } from "zod";
import { extractJson } from "../../src/index.ts";
import { acmeReins, withFakes } from "../support/fake-vendor.js";
import { collect } from "../support/index.js";

const prompt = "hi";

describe("typed answers", () => {
  const json = {
    $schema: "https://json-schema.org/draft/2020-12/schema",
    type: "object",
    properties: { n: { type: "number" } },
    required: ["n"],
  };
  test.each([
    ["zod", z.object({ n: z.number() })],
    ["JSON Schema", json],
  ])("%s: one repair in the same conversation, then a failure", async (_, schema) => {
    const { reins, a } = await withFakes({ a: ['{"n": "one"}', 'Sorry [1]: {"n": 1}', "no", "still no"] });
    const repaired = await collect(await reins.start({ prompt, schema }));
    expect(repaired).toMatchObject({ status: "completed", output: { n: 1 }, usage: { inputTokens: 240 } });
    expect(repaired.ofType("session.started")).toHaveLength(1);
    expect(a.calls[0].prompt).toContain('"required":["n"]');
    expect(a.calls[1]).toMatchObject({ prompt: expect.stringMatching(/n: .*number/), earlier: [a.calls[0].prompt] });
    expect(await reins.run({ prompt, schema })).toMatchObject({
      status: "failed",
      text: "still no",
      error: { kind: "invalid-output" },
    });
  });

  test("the vendor's flag is used only where the schema fits it", async () => {
    const reins = await acmeReins({
      override: { transports: { cli: { strictSchema: true, options: { schema: { args: ["--schema={schema}"] } } } } },
    });
    const isNative = async (schema) => (await reins.dryRun({ prompt, schema })).args.length > 3;
    const schemas = [
      z.strictObject({ n: z.number() }),
      z.strictObject({ n: z.number().optional() }),
      z.array(z.number()),
    ];
    expect(await Promise.all(schemas.map(isNative))).toEqual([true, false, false]);
    await expect(reins.run({ prompt, schema: { type: "objet" } })).rejects.toMatchObject({ code: "invalid-option" });
  });

  test.each([
    ['See [1] and {braces}: {"a": [1, 2]} [2]', { a: [1, 2] }],
    ['Like {"long": "example, not the answer"}\n```json\n{"a": 1}\n```', { a: 1 }],
    ['a { "stray quote {"a": "}"}', { a: "}" }],
    ["```\r\n[1, 2]\r\n```", [1, 2]],
    ["nothing {here}", null],
    ["", null],
  ])("extractJson(%j)", (text, expected) => expect(extractJson(text)).toEqual(expected));

  test("extractJson picks what fits the schema, and survives megabytes of openings", () => {
    expect(extractJson('{"other": "longer than the answer"} {"n": 2}', json)).toEqual({ n: 2 });
    for (const piece of ["{", "[", '{"a":', '["', '"[",'])
      expect(extractJson(`[${piece.repeat(1e6)} x {"n":1}`, json)).toEqual({ n: 1 });
  });
});

test.each([
  ['As string[]:\n```json\n[1]\n```\nor ["x"]', { type: "array", items: { type: "string" } }],
  ['Result: {"a":{"b":1},"c":2,}', undefined],
  ['Cut off: [{"n":1},{"n":', undefined],
  ["- [ ] todo, list[0]", undefined],
])("a scrap of %j is not taken for the answer", (text, schema) => expect(extractJson(text, schema)).toBeNull());
