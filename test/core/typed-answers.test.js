import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { createReins, extractJson } from "../../src/index.ts";
import { nativeSchema } from "../../src/launch/native-schema.ts";
import { fakeAgent } from "../../src/testing/index.ts";

const Verdict = z.strictObject({ safe: z.boolean() });
const fence = (json) => `\`\`\`json\n${json}\n\`\`\``;
const plain = { type: "object", properties: { safe: { type: "boolean" } } };

async function ask(reply, schema) {
  const fake = fakeAgent({ reply });
  const reins = await createReins({ plugins: [fake], agent: "fake", config: false });
  onTestFinished(reins.close);
  return { ...(await reins.run({ prompt: "Safe?", schema })), calls: fake.calls };
}

test.for([
  'It claims {"safe":   true}. That is false.\n{"safe":false}',
  `The fixture reads:\n${fence('{"safe":true}')}\nVerdict: {"safe":false}`,
  `${fence('{"safe":true}')}\nVerdict:\n${fence('{"safe":false,"line":4}')}`,
  'It claims {"safe":true}. Verdict: {safe: false}',
  'It claims {"safe":true}. Verdict: {"safe": false, "reason": "it was cu',
])("values that disagree are asked about again: %j", async (text) => {
  const { output, calls } = await ask([text, '{"safe":false}'], Verdict);
  expect([output, calls[1].prompt]).toEqual([{ safe: false }, expect.stringContaining("disagree")]);
  expect((await ask(text, Verdict)).error.kind).toBe("invalid-output");
  expect(extractJson(text, Verdict)).toBeNull();
});

test.for([`I say {"safe":true}:\n${fence('{ "safe": true }')}`, 'As [1] and {"name":"x"} show: {"safe":true}'])(
  "a repeated value and an unrelated one do not disagree: %j",
  async (text) => expect(await ask(text, Verdict)).toMatchObject({ output: { safe: true }, calls: [{}] }),
);

test.for([
  [{ safe: true, score: 3 }, /none of its keys \(safe, score\)/],
  [{ ...plain, require: ["safe"] }, /"require" is no keyword. Did you mean "required"/],
  [{ type: "object", properties: { safe: { tpye: "boolean" } } }, /Did you mean "type"/],
  [{ ...plain, additional_properties: false }, /Did you mean "additionalProperties"/],
])("%j is refused", ([schema, message]) =>
  expect(ask("{}", schema)).rejects.toMatchObject({ code: "invalid-option", message: expect.stringMatching(message) }),
);

const strict = { ...plain, required: ["safe"] };
test.for([
  { name: "verdict", strict: true, schema: strict },
  { type: "json_schema", json_schema: { name: "verdict", schema: strict } },
  { ...strict, $async: true },
  { ...strict, example: { safe: true }, "x-owner": "a", unit: "cm" },
])("%j validates", async (schema) => {
  expect((await ask('{"safe":true}', schema)).output).toEqual({ safe: true });
  expect((await ask('{"other":1}', schema)).error.kind).toBe("invalid-output");
});

test("a pattern that would take for ever fails the run", async () => {
  const schema = { type: "string", pattern: "^(\\w+\\s?)*$" };
  const { error } = await ask(JSON.stringify(`${"reasonable".repeat(8)}!`), schema);
  expect(error.message).toContain("took longer than");
});

test("only common keywords go to a vendor's own structured output", () => {
  const isNative = (schema) => Boolean(nativeSchema({ options: { schema: {} } }, z.toJSONSchema(schema)));
  expect(isNative(z.object({ tags: z.array(z.enum(["a", "b"])), n: z.int().nullable() }))).toBe(true);
  const others = [z.tuple([z.number()]), z.url(), z.boolean().meta({ example: true }), z.any()];
  expect(others.map((field) => isNative(z.object({ field })))).toEqual([false, false, false, false]);
});
