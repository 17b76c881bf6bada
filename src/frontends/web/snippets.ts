// A turn as code that repeats it: the same prompt, earlier turns, settings and flags, in a conversation of its own.
import { type Fields, withoutUndefined } from "../../util/objects.ts";
import { quoted } from "../../util/shell-words.ts";
import type { Flags } from "../cli/flags.ts";
import { optionsOf } from "../cli/open.ts";
import { promptAfter } from "./earlier-turns.ts";
import type { TurnCode } from "./protocol.ts";
import type { Turn } from "./turns.ts";

export interface Place {
  root: string;
  /** The server's own folder, where that has project files which the code must find. */
  project?: string;
}

const SERVERS_OWN = "agent port host allow deny concurrency maxQueue permission workspace".split(" ");
const SERVICE_ONLY = ["budgetUsd", "budgetTokens"];
const VENDOR_BOUND = "model effort baseUrl apiKeyEnv transport approve".split(" ");

function flagsOf({ flags = {}, settings }: Turn, root: string, isCompared: boolean): Flags {
  const { agent, ...chosen } = settings;
  const isForAnother = (flags.agent ?? agent) !== agent;
  const canMend = settings.permission === "edit" || settings.permission === "full";
  const left = [
    ...SERVERS_OWN,
    ...(isForAnother ? VENDOR_BOUND : []),
    ...(isCompared ? ["approve", "fallback"] : []),
    ...(canMend ? [] : ["check", "checkAttempts"]),
  ];
  // Commander sets a flag that has only a `--no-` form to true.
  const isGiven = ([name, value]: [string, unknown]): boolean =>
    !left.includes(name) && !(value === true && (name === "persist" || name === "probe"));
  const home = isForAnother && flags.home && flags.home !== "inherit" && !flags.scripted ? "private" : flags.home;
  const carried = Object.fromEntries(Object.entries({ ...flags, home }).filter(isGiven));
  return withoutUndefined({ ...carried, cwd: root, ...withoutUndefined(chosen) });
}

function wordsOf(name: string, value: unknown): string[] {
  const flag = name.replace(/[A-Z]/g, "-$&").toLowerCase();
  if (typeof value === "boolean") return [value ? `--${flag}` : `--no-${flag}`];
  return [value].flat().map((each) => `--${flag} ${quoted(String(each))}`);
}

function commandLine(agent: string, prompt: string, flags: Flags, { project }: Place): string {
  const given = Object.entries(flags).flatMap(([name, value]) =>
    SERVICE_ONLY.includes(name) ? [] : wordsOf(name, value),
  );
  const run = ["reins run", quoted(agent), ...given].join(" ");
  const line =
    prompt === "-" ? `printf %s - | ${run}` : `${run}${prompt.startsWith("-") ? " --" : ""} ${quoted(prompt)}`;
  return project ? `cd ${quoted(project)} && ${line}` : line;
}

const ASKING = [
  "  async onApproval({ name, input }) {",
  "    const terminal = createInterface(process.stdin, process.stderr);",
  '    const answer = await terminal.question(name + " " + JSON.stringify(input) + "\\nApprove? [y/N] ");',
  "    terminal.close();",
  '    return answer === "y";',
  "  },",
];

function program(agent: string, prompt: string, flags: Flags, { project }: Place, asks: boolean): string {
  const { apiKeyEnv, scripted } = flags;
  const { config, trust, budget, ...options } = optionsOf({ ...flags, apiKeyEnv: undefined });
  const properties = (values: Fields): string[] =>
    Object.entries(withoutUndefined(values)).map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
  const when = (condition: unknown, ...lines: string[]): string[] => (condition ? lines : []);
  const setup = [...when(scripted, "...model.options"), ...properties({ config, trust, budget })].join(", ");
  return [
    ...when(asks, 'import { createInterface } from "node:readline/promises";'),
    'import { createReins } from "agent-reins";',
    ...when(scripted, 'import { scripted } from "agent-reins/testing";'),
    "",
    ...when(project, `process.chdir(${JSON.stringify(project)}); // for the project's config`),
    ...when(scripted, "const model = await scripted();"),
    `const reins = await createReins(${setup && `{ ${setup} }`});`,
    "const result = await reins.run({",
    ...properties({ agent, prompt, ...options }).map((property) => `  ${property},`),
    ...when(apiKeyEnv, `  apiKey: process.env[${JSON.stringify(apiKeyEnv)}],`),
    ...when(asks, ...ASKING),
    "});",
    "console.log(result.text);",
    ...when(flags.workspace === "copy", "console.log(result.changes?.patch);"),
    'if (result.status !== "completed") {',
    "  console.error(result.error?.message ?? result.status);",
    "  process.exitCode = 1;",
    "}",
    "await reins.close();",
    ...when(scripted, "await model.close();"),
  ].join("\n");
}

/** `earlier` is absent for a turn of a comparison. */
export function codeOf(turn: Turn, earlier: Turn[] | undefined, place: Place): TurnCode {
  const { agent } = turn.settings;
  const [prompt, flags] = [promptAfter(earlier ?? [], turn), flagsOf(turn, place.root, !earlier)];
  const asks = turn.parts.some((part) => part.type === "tool" && part.answer?.approved);
  return { commandLine: commandLine(agent, prompt, flags, place), program: program(agent, prompt, flags, place, asks) };
}
