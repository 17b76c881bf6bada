import type { ErrorObject, ValidateFunction } from "ajv";
import { choicesFor, didYouMean, ReinsError } from "../errors.ts";
import { type Fields, isRecord, valueAt } from "../util/objects.ts";

export type FieldPath = (string | number)[];

/** Data that a user wrote, and the way back to where. */
export interface Document {
  source: string;
  data: unknown;
  /** What the files that it names hold, by path. Trust covers that too. */
  named?: Record<string, unknown>;
  /** `line:column` of a field, or of the nearest one above it. */
  locate?(path: FieldPath, isKey: boolean): string;
}

export interface Problem {
  path: FieldPath;
  message: string;
  /** Whether the field's name is at fault, not its value. */
  isKey?: boolean;
}

const TYPE_NAMES: Record<string, string> = {
  object: "a map",
  array: "a list",
  string: "text",
  boolean: "true or false",
  integer: "a whole number",
  number: "a number",
};

function explain({ instancePath, keyword, params, parentSchema, data, message, propertyName }: ErrorObject): Problem {
  const path = instancePath
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  const found = JSON.stringify(data)?.slice(0, 60);
  const unknown = (key: string): Problem => {
    const message = `unknown field.${choicesFor(key, Object.keys(parentSchema?.properties ?? {}))}`;
    return { path: [...path, key], isKey: true, message };
  };
  if (keyword === "additionalProperties") return unknown(params.additionalProperty);
  if (keyword === "required") {
    const mistyped = Object.keys(data as Fields).find(
      (key) => !(key in (parentSchema?.properties ?? {})) && didYouMean(key, [params.missingProperty]),
    );
    return mistyped ? unknown(mistyped) : { path, message: `the field "${params.missingProperty}" is missing.` };
  }
  if (keyword === "enum") {
    return {
      path,
      message: `expected one of ${params.allowedValues.join(", ")}, not ${found}.${didYouMean(String(data), params.allowedValues.map(String))}`,
    };
  }
  if (keyword === "type") {
    const names = [params.type].flat().map((type: string) => TYPE_NAMES[type] ?? type);
    const isBraces = isRecord(data) && Object.values(data).join() === "" && Object.keys(data).length === 1;
    return {
      path,
      message: `expected ${names.join(" or ")}, not ${found}.${isBraces ? ' Put a placeholder in quotes: "{name}".' : ""}`,
    };
  }
  if (keyword === "format") return { path, message: `${found} is not a valid regular expression.` };
  return { path: propertyName ? [...path, propertyName] : path, message: `${found} ${message}.` };
}

export function schemaProblem(validate: ValidateFunction, data: unknown): Problem | undefined {
  return validate(data) ? undefined : explain(validate.errors?.[0] as ErrorObject);
}

export function fieldName(path: FieldPath): string {
  return path.map((key, index) => (/^\d+$/.test(String(key)) ? `[${key}]` : index > 0 ? `.${key}` : key)).join("");
}

export function problemError(document: Document, { path, message, isKey = false }: Problem): ReinsError {
  const place = [document.source, document.locate?.(path, isKey)].filter(Boolean).join(":");
  return new ReinsError("invalid-spec", [place, fieldName(path), message].filter(Boolean).join(": "));
}

/** The part of a document under `path`. */
export function subDocument(document: Document, path: string[]): Document {
  const { source, data, locate } = document;
  return {
    source,
    data: valueAt(data, path),
    locate: locate && ((inner, isKey) => locate([...path, ...inner], isKey)),
  };
}
