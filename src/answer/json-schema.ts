import type { StandardSchemaV1 } from "@standard-schema/spec";
import { ajv, ajv2019, ajv2020, ajvFormats } from "#libraries";
import { nearMiss } from "../errors.ts";
import { type Fields, isRecord } from "../util/objects.ts";

/** The keywords that can make a value fail. */
const CONSTRAINTS = [
  "type enum const required properties additionalProperties patternProperties propertyNames unevaluatedProperties",
  "minProperties maxProperties dependencies dependentRequired dependentSchemas",
  "items prefixItems additionalItems unevaluatedItems contains minItems maxItems uniqueItems",
  "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength pattern format",
  "allOf anyOf oneOf not if $ref $dynamicRef",
].flatMap((line) => line.split(" "));

/** JSON Schema ignores a keyword that it does not know, so a misspelt one would let everything through. */
function refuseMisspelt(warning: unknown): void {
  const keyword = /unknown keyword: "(.*)"/.exec(String(warning))?.[1];
  if (!keyword || keyword.startsWith("x-")) return;
  const meant = nearMiss(keyword, CONSTRAINTS, keyword.length < 6 ? 1 : 2);
  if (meant) throw new Error(`"${keyword}" is no keyword. Did you mean "${meant}"?`);
}

/** The schema inside `{ name, schema }` and `{ type: "json_schema", json_schema }`, as the model APIs wrap it. */
function unwrap(given: Fields): Fields {
  const inner = given.json_schema ?? given.schema;
  const isWrapper = given.type === "json_schema" || !CONSTRAINTS.some((keyword) => keyword in given);
  return isWrapper && isRecord(inner) ? unwrap(inner) : given;
}

function validatorFor(draft: typeof ajv, schema: Fields): import("ajv").ValidateFunction {
  const Ajv = draft().default;
  const logger = { log: refuseMisspelt, warn: refuseMisspelt, error: refuseMisspelt };
  const compiler = new Ajv({ allErrors: true, strict: false, strictSchema: "log", logger });
  ajvFormats()(compiler);
  return compiler.compile(schema);
}

/** Compiles a JSON Schema of any draft. Throws for what is no schema, or would accept more than its author meant. */
export function compileJsonSchema(given: Fields): {
  schema: Fields;
  validate(value: unknown): StandardSchemaV1.Result<unknown>;
} {
  // `$async` is no part of the standard. With it the validator would return a promise, which passes for success.
  const { $async: _, ...schema } = unwrap(given);
  const { $schema = "", ...bare } = schema;
  const hasOldTuple = !$schema && JSON.stringify(bare).includes('"items":[');
  const isOld = hasOldTuple || /draft-0\d/.test(String($schema));
  const check = validatorFor(isOld ? ajv : /2019/.test(String($schema)) ? ajv2019 : ajv2020, bare);
  const keys = Object.keys(bare);
  if (keys.length > 0 && !keys.some((key) => CONSTRAINTS.includes(key))) {
    throw new Error(
      `none of its keys (${keys.slice(0, 8).join(", ")}) limits an answer, so it would accept any. A schema looks like {"type": "object", "properties": …}.`,
    );
  }
  const issues = () =>
    (check.errors ?? []).map(({ instancePath, message = "", params }) => ({
      path: instancePath.split("/").slice(1),
      message: `${message} ${params.additionalProperty ?? params.allowedValues ?? ""}`.trim(),
    }));
  return { schema, validate: (value) => (check(value) ? { value } : { issues: issues() }) };
}
