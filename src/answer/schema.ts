import { isDeepStrictEqual } from "node:util";
import { runInNewContext } from "node:vm";
import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import { messageOf, ReinsError } from "../errors.ts";
import { fieldName } from "../spec/document.ts";
import type { Schema } from "../types.ts";
import { type Fields, isRecord, memoize } from "../util/objects.ts";
import { escapeRegex } from "../util/text.ts";
import { type Candidates, jsonCandidates } from "./json-candidates.ts";
import { compileJsonSchema } from "./json-schema.ts";

type Verdict = StandardSchemaV1.Result<unknown>;
export type Finding = { output: unknown } | { problem: string };

/** The shape of an answer, from either kind of schema. */
export interface AnswerSchema {
  /** Empty for a Standard Schema that cannot describe itself: the model then learns the shape from the prompt alone. */
  describe(): Fields;
  validate(value: unknown): Verdict | Promise<Verdict>;
}

function fromStandard({ "~standard": standard }: StandardSchemaV1): AnswerSchema {
  const { jsonSchema } = standard as Partial<StandardJSONSchemaV1.Props>;
  const options = { target: "draft-2020-12", libraryOptions: { unrepresentable: "any" } } as const;
  return { describe: () => jsonSchema?.input(options) ?? {}, validate: standard.validate };
}

export const answerSchema: (schema: Schema) => AnswerSchema = memoize((given) => {
  try {
    if ("~standard" in given) return fromStandard(given as StandardSchemaV1);
    const { schema, validate } = compileJsonSchema(given);
    return { describe: () => schema, validate };
  } catch (error) {
    throw new ReinsError("invalid-option", `schema is not a valid JSON Schema: ${messageOf(error)}`);
  }
});

const keysOf = (value: unknown): string[] =>
  isRecord(value) ? Object.keys(value) : Array.isArray(value) ? keysOf(value[0]) : [];

export function describeIssues(issues: readonly StandardSchemaV1.Issue[], whole = "the answer"): string {
  const lines = issues.slice(0, 20).map(({ path = [], message }) => {
    const field = fieldName(path.map((step) => String(typeof step === "object" ? step.key : step)));
    return `${field || whole}: ${message}`;
  });
  return lines.join("\n");
}

/**
 * The one value that the answer gives. A model may quote a value in order to reject it, so nothing is chosen while
 * another value disagrees: one that fits too, one with a field of it that is wrong or broken, or a fenced one beside a scrap.
 */
function decide({ values, fenced, prose }: Candidates, verdicts: Verdict[]): Finding {
  const index = verdicts.findIndex(({ issues }) => !issues);
  const [chosen, verdict] = [values[index], verdicts[index]];
  if (!verdict || verdict.issues)
    return { problem: verdicts[0]?.issues ? describeIssues(verdicts[0].issues) : "It holds no JSON." };
  const keys = new Set(keysOf(chosen));
  const isRival = (value: unknown, at: number): boolean =>
    (!verdicts[at]?.issues || (at < fenced && index >= fenced) || keysOf(value).some((key) => keys.has(key))) &&
    !isDeepStrictEqual(value, chosen);
  const anyKey = `(${[...keys].slice(0, 100).map(escapeRegex).join("|")})`;
  const brokenRival = new RegExp(`[{,]\\s{0,40}["']${anyKey}["'] ?:|\\{\\s{0,40}${anyKey} ?:`);
  return values.some(isRival) || (keys.size > 0 && brokenRival.test(prose))
    ? { problem: "It holds several JSON values that disagree. Give only the one that is your answer." }
    : { output: verdict.value };
}

const VALIDATION_LIMIT_MS = 2000;

/** A schema's pattern can take minutes on an agent's text, and no timer fires meanwhile. Only a script's limit ends it. */
function validateAll(schema: AnswerSchema, values: unknown[]): (Verdict | Promise<Verdict>)[] {
  const validate = () => values.map((value) => schema.validate(value));
  try {
    return runInNewContext("validate()", { validate }, { timeout: VALIDATION_LIMIT_MS });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    const message = `checking it took longer than ${VALIDATION_LIMIT_MS} ms, as a pattern with nested repeats does`;
    return values.map(() => ({ issues: [{ message }] }));
  }
}

/** The vendor's own structured output, else the JSON in its text; or what is wrong with it. */
export async function findOutput(schema: AnswerSchema, text: string, native: unknown): Promise<Finding> {
  const found = native === undefined ? jsonCandidates(text) : { values: [native], fenced: 0, prose: "" };
  return decide(found, await Promise.all(validateAll(schema, found.values)));
}

/**
 * Finds JSON in fences or prose. With a schema it gives the value that fits, unless another disagrees with it; without
 * one, the likeliest value. Returns null when there is none.
 */
export function extractJson<Output = unknown>(text: string, schema?: Schema<Output>): Output | null {
  const found = jsonCandidates(text);
  if (!schema) return (found.values[0] ?? null) as Output | null;
  const verdicts = validateAll(answerSchema(schema), found.values);
  if (verdicts.some((verdict) => verdict instanceof Promise))
    throw new ReinsError("invalid-option", "extractJson cannot wait for an asynchronous schema.");
  const finding = decide(found, verdicts as Verdict[]);
  return "output" in finding ? (finding.output as Output) : null;
}
