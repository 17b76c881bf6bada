import { ReinsError } from "../errors.ts";
import type { Part } from "../spec/schema.gen.ts";
import { type Fields, itemsOf, mapValues, memoize, merge } from "../util/objects.ts";
import { compileCondition } from "./expressions.ts";
import { asText, expand, expandText, lookUp, type Scope } from "./template.ts";

/** A fragment, and what asked for it. */
export interface ChosenFragment {
  label: string;
  part: Part;
}

export interface CommandLine {
  args: string[];
  env: Record<string, string>;
  files: Fields;
  homeFiles: Fields;
  stdin: unknown;
  session: Fields;
  turn: Fields;
  hide: string[];
  /** What the caller should know of this launch. */
  notices: string[];
  expose: string[];
  /** How far the fragments leave the posture to the OS sandbox. */
  enforcedBy: Part["enforcedBy"];
  /** The flags that the spec's own text holds. */
  flags: string[];
}

/** Linux refuses an argument or a variable of 128 KiB; Windows a whole command line of 32 KiB. */
const LONGEST_ARGUMENT = process.platform === "win32" ? 8_000 : 131_000;
const conditionOf = memoize((part: Part) => compileCondition(part));

function* applicable(label: string, part: Part, scope: Scope): Generator<ChosenFragment & { scope: Scope }> {
  const scopes = part.each
    ? itemsOf(lookUp(scope, part.each)).map((item) => ({ ...scope, [part.as ?? "item"]: item }))
    : [scope];
  for (const inner of scopes.filter(conditionOf(part))) {
    yield { label, part, scope: inner };
    for (const further of part.also ?? []) yield* applicable(label, further, inner);
  }
}

function requireAllowed({ label, part, scope }: ChosenFragment & { scope: Scope }): void {
  if (part.refuse) throw new ReinsError("unsupported-option", expandText(part.refuse, scope));
  if (part.homeFiles && !scope.ownHome) {
    throw new ReinsError(
      "unsupported-option",
      `${scope.agent} takes ${label} only from its home, which Reins never changes. Pass apiKey (--api-key-env), so that the run gets a home of its own.`,
    );
  }
}

function checked(label: string, value: string): string {
  const code = label === "prompt" ? "prompt-transport" : "invalid-option";
  if (value.includes("\0"))
    throw new ReinsError(code, `${label} holds a NUL character, which a command line cannot carry.`);
  if (Buffer.byteLength(value) <= LONGEST_ARGUMENT) return value;
  throw new ReinsError(
    code,
    `${label} is too long for this agent's command line (over ${LONGEST_ARGUMENT} bytes). Put the text in a file for the agent to read.`,
  );
}

function expandArgs(label: string, templates: (string | number)[], scope: Scope): string[] {
  return templates.map(String).map((template, index) => {
    const value = checked(label, expandText(template, scope));
    if (!value.startsWith("-") || template.startsWith("-") || templates.slice(0, index).includes("--")) return value;
    // Prose means the same after a space; a name does not.
    if (/^\{(prompt|systemPrompt|appendSystemPrompt)\}/.test(template)) return ` ${value}`;
    throw new ReinsError(
      "invalid-option",
      `${label} "${value.slice(0, 60)}" starts with "-" and would be read as a flag.`,
    );
  });
}

/** Joins fragments into a launch, on top of the inherited `env`. `extraArgs` go in as they are. Pure. */
export function joinFragments(
  chosen: ChosenFragment[],
  scope: Scope,
  env: Record<string, string>,
  extraArgs: string[],
): CommandLine {
  const partsGiven = (vars: unknown) =>
    chosen.flatMap(({ label, part }) => [...applicable(label, part, { ...scope, vars })]);
  // Twice: the variables are built first, so that any fragment can read them, walk them or depend on them.
  const parts = partsGiven(
    partsGiven({}).reduce<unknown>(
      (vars, each) => merge(vars, expand(each.part.vars, { ...each.scope, vars }), "add"),
      {},
    ),
  );
  parts.forEach(requireAllowed);

  const merged = (field: keyof Part, start?: unknown): unknown =>
    parts.reduce((all, each) => merge(all, expand(each.part[field], each.scope), "add"), start);
  const args = (field: "args" | "lastArgs", ofPrompt: boolean): string[] =>
    parts.flatMap(({ label, part, scope }) =>
      (label === "prompt") === ofPrompt ? expandArgs(label, part[field] ?? [], scope) : [],
    );
  const variables = mapValues(merged("env", env) as Fields, (value, name) =>
    value === env[name] ? (value as string) : checked(`The variable ${name}`, asText(value)),
  );
  const templates = parts.flatMap(({ part }) => [...(part.args ?? []), ...(part.lastArgs ?? [])]);
  return {
    args: [
      ...args("args", false),
      ...extraArgs.map((arg) => checked("args", arg)),
      ...args("lastArgs", false),
      ...args("args", true),
      ...args("lastArgs", true),
    ],
    env: variables,
    files: merged("files", {}) as Fields,
    homeFiles: merged("homeFiles", {}) as Fields,
    stdin: merged("stdin"),
    session: merged("session", {}) as Fields,
    turn: merged("turn", {}) as Fields,
    enforcedBy: (["sandbox", "both"] as const).find((holder) => parts.some(({ part }) => part.enforcedBy === holder)),
    notices: parts.flatMap(({ part, scope }) => (part.notice ? expandText(part.notice, scope) : [])),
    hide: parts.flatMap(({ part }) => part.hide ?? []),
    expose: parts.flatMap(({ part, scope }) => (part.expose ?? []).map((path) => expandText(path, scope))),
    flags: [...new Set(templates.flatMap((template) => /^--[A-Za-z][\w-]*/.exec(String(template)) ?? []))],
  };
}
