import { type Fields, isRecord, itemsOf, valueAt } from "../util/objects.ts";
import { jsonEscape } from "../util/text.ts";

/** The placeholders' values. A name that is not a key here is no placeholder, and its braces stay. */
export type Scope = Fields;

const PLACEHOLDER = /\{([A-Za-z]\w*)((?:\.[\w-]+)*)(?:\|except:([\w.]+))?(\|toml)?\}/g;
const ALONE = /^\{([A-Za-z]\w*)((?:\.[\w-]+)*)\}$/;

export function lookUp(scope: Scope, name: string): unknown {
  return valueAt(scope, name.split("."));
}

/** JSON that no vendor reads as a template. */
export function toJson(value: unknown): string {
  // Some vendors replace `{env:NAME}` or `{file:PATH}` in their settings' text before they parse it.
  return (JSON.stringify(value) ?? "null").replace(/\x7f|\{(?=[a-z]+:)/g, jsonEscape);
}

/** TOML libraries write documents, not the one-line values that a flag takes. */
function toInlineToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(toInlineToml).join(",")}]`;
  if (!isRecord(value)) return toJson(value);
  return `{${Object.entries(value)
    .map(([key, inner]) => `${toJson(key)}=${toInlineToml(inner)}`)
    .join(",")}}`;
}

export function asText(value: unknown): string {
  if (Array.isArray(value) && !value.some(isRecord)) return value.join(",");
  return typeof value === "object" && value ? toJson(value) : String(value ?? "");
}

/** One pass: what a value holds is never looked at again. */
export function expandText(template: string, scope: Scope): string {
  return template.replace(PLACEHOLDER, (whole, root: string, keys: string, except?: string, toml?: string) => {
    if (!Object.hasOwn(scope, root)) return whole;
    const found = lookUp(scope, root + keys);
    const value = except ? itemsOf(found).filter((item) => !itemsOf(lookUp(scope, except)).includes(item)) : found;
    return toml ? toInlineToml(value) : asText(value);
  });
}

/** A string that is one placeholder keeps its value's type; an absent value drops its key, and a list within a list is spread. */
export function expand(template: unknown, scope: Scope): unknown {
  if (typeof template === "string") {
    const [, root, keys] = ALONE.exec(template) ?? [];
    return root && Object.hasOwn(scope, root) ? lookUp(scope, root + keys) : expandText(template, scope);
  }
  if (Array.isArray(template)) {
    return template.flatMap((item) => (typeof item === "string" ? (expand(item, scope) ?? []) : [expand(item, scope)]));
  }
  if (!isRecord(template)) return template;
  const entries = Object.entries(template).map(([key, value]) => [expandText(key, scope), expand(value, scope)]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
