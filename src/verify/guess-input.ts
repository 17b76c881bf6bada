import { type Fields, isRecord } from "../util/objects.ts";

interface Values {
  path: string;
  oldText: string;
  command: string;
}

/** Arguments with which a tool would change a file, by the names in its schema. */
export function guessInput(schema: unknown, values: Values, name: string = ""): unknown {
  const { type, properties = {}, required = [], items, enum: choices } = (isRecord(schema) ? schema : {}) as Fields;
  if (Array.isArray(choices)) return choices[0];
  const kind = String([type ?? "object"].flat()[0]).toLowerCase();
  if (kind === "array") return [guessInput(items, values, name)];
  if (kind === "boolean") return false;
  if (kind === "number" || kind === "integer") return 1;
  if (kind === "object") {
    const wanted = Object.entries(properties as Fields).filter(
      ([key]) => (required as string[]).includes(key) || /^(old|new)|path$|^(edits|content|command)$/i.test(key),
    );
    return Object.fromEntries(wanted.map(([key, inner]) => [key, guessInput(inner, values, key)]));
  }
  if (/path|^file(_?name)?$|^source/i.test(name)) return values.path;
  if (/^(old|search|find)/i.test(name)) return values.oldText;
  return /^(commands?|cmd|script)$/i.test(name) ? values.command : "changed";
}
