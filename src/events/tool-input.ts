import { resolve } from "node:path";
import { compileValue, type Getter, textOf } from "../rules/expressions.ts";
import type { AgentSpec, ToolInput } from "../spec/schema.gen.ts";
import type { PlanStep, TextEdit, ToolCall } from "../types.ts";
import { isRecord, mapValues, memoize, withoutUndefined } from "../util/objects.ts";
import { wordsOf } from "../util/shell-words.ts";

const firstOf = (...names: string[]): unknown => ({ $first: names.map((name) => `$.${name}`) });

/** What tools commonly call these. A spec names only what its vendor calls otherwise. */
const USUAL: Required<ToolInput> = {
  command: "$.command",
  path: firstOf("path", "file_path"),
  content: "$.content",
  oldText: firstOf("oldText", "old_string"),
  newText: firstOf("newText", "new_string"),
  diff: "$.diff",
  files: "$.edits",
  plan: "$.todos",
  tool: null,
};

export const toolFields = memoize(
  ({ toolInput }: AgentSpec) => mapValues({ ...USUAL, ...toolInput }, compileValue) as Record<keyof ToolInput, Getter>,
);

const asText = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);

/** Only the system's own shell is taken off, since any other program could do something else with the words. */
function withoutShell(command: string): string {
  const [shell = "", flag = "", inner, more] = wordsOf(command) ?? [];
  return /^(\/usr)?\/bin\/(ba|z|da)?sh$/.test(shell) && /^-l?c$/.test(flag) && inner && more === undefined
    ? inner
    : command;
}

function hunksOf(diff: string): Pick<TextEdit, "oldText" | "newText">[] {
  const side = (hunk: string, sign: string): string =>
    hunk
      .split("\n")
      .flatMap((line) => (line[0] === " " || line[0] === sign ? `${line.slice(1)}\n` : []))
      .join("");
  return diff
    .split(/^@@.*\n/m)
    .slice(1)
    .map((hunk) => ({ oldText: side(hunk, "-"), newText: side(hunk, "+") }));
}

/** What a call runs, names and changes, read from its input. */
export function readInput(
  spec: AgentSpec,
  { kind, input }: ToolCall,
  cwd?: string,
): Pick<ToolCall, "command" | "paths" | "edits"> {
  if (kind === "other" || kind === "fetch") return {};
  const field = toolFields(spec);
  const pathsOf = (part: unknown): string[] =>
    [field.path(part) ?? field.path(input)]
      .flat()
      .flatMap((path) => (asText(path) ? (cwd ? resolve(cwd, path as string) : (path as string)) : []));
  const editsOf = (part: unknown): TextEdit[] => {
    const [path] = pathsOf(part);
    const [content, oldText, newText, diff] = [field.content, field.oldText, field.newText, field.diff].map((get) =>
      asText(get(part)),
    );
    if (!path) return [];
    if (diff && (content ?? newText) === undefined)
      return hunksOf(diff).map((texts) => ({ path, ...texts, isWhole: false }));
    const isWhole = content !== undefined || newText === undefined;
    return (content ?? oldText ?? newText) === undefined
      ? []
      : [withoutUndefined({ path, oldText, newText: content ?? newText, isWhole })];
  };
  const listed = field.files(input);
  const parts = Array.isArray(listed) ? listed : [input];
  const paths = [...new Set(parts.flatMap(pathsOf))];
  const edits = kind === "edit" ? parts.flatMap(editsOf) : [];
  const command = kind === "execute" ? asText(field.command(input)) : undefined;
  return withoutUndefined({
    command: command && withoutShell(command),
    paths: paths.length > 0 ? paths : undefined,
    edits: edits.length > 0 ? edits : undefined,
  });
}

function statusOf({ status, completed }: Record<string, unknown>): PlanStep["status"] {
  if (completed === true || /^(completed?|done)$/i.test(String(status))) return "completed";
  return /^(in.?progress|active)$/i.test(String(status)) ? "in-progress" : "pending";
}

/** The steps of a to-do list, as tools and protocols write them. */
export function planOf(items: unknown): PlanStep[] | undefined {
  if (!Array.isArray(items)) return undefined;
  const steps = items.filter(isRecord).filter(({ status }) => status !== "cancelled");
  return steps.map((item) => ({
    text: textOf(item.text ?? item.content ?? item.step ?? item.description ?? item.title),
    status: statusOf(item),
  }));
}
