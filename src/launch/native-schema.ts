import type { TransportSpec } from "../spec/schema.gen.ts";
import { type Fields, isRecord } from "../util/objects.ts";

/** What every vendor's structured output is known to take. Each refuses, or ignores, some of the other keywords. */
const PORTABLE =
  "type properties required additionalProperties items anyOf enum const minimum maximum title description".split(" ");
const DEEPEST = 8;
const LONGEST = 100_000;

function isClosed({ type, additionalProperties, properties = {}, required }: Fields): boolean {
  const names = Object.keys(properties as Fields);
  const allRequired = names.every((name) => [required].flat().includes(name));
  return ![type].flat().includes("object") || (additionalProperties === false && allRequired);
}

function isPortable(schema: unknown, isStrict: boolean, depth: number): boolean {
  if (!isRecord(schema) || depth > DEEPEST || !(schema.type || schema.anyOf)) return false;
  if (Object.keys(schema).some((keyword) => !PORTABLE.includes(keyword)) || isRecord(schema.additionalProperties))
    return false;
  const items = schema.items !== undefined || [schema.type].flat().includes("array") ? [schema.items] : [];
  const inner = [...Object.values(schema.properties ?? {}), ...items, ...[schema.anyOf ?? []].flat()];
  return (!isStrict || isClosed(schema)) && inner.every((each) => isPortable(each, isStrict, depth + 1));
}

/** The schema as the vendor's own structured output takes it, if it does. Any other goes into the prompt. */
export function nativeSchema(
  { options, strictSchema = false }: TransportSpec,
  schema: Fields = {},
): Fields | undefined {
  const { $schema: _, ...bare } = schema;
  const fits = options?.schema && bare.type === "object" && !bare.anyOf && isPortable(bare, strictSchema, 0);
  return fits && JSON.stringify(bare).length < LONGEST ? bare : undefined;
}
