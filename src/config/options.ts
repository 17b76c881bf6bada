import { existsSync } from "node:fs";
import { dirname, isAbsolute } from "node:path";
import { didYouMean, ReinsError } from "../errors.ts";
import { BRIDGE, BRIDGE_TOOLS } from "../events/bridge-calls.ts";
import { OPTION_SCHEMAS } from "../spec/builtin.gen.ts";
import { fieldName, schemaProblem } from "../spec/document.ts";
import { validateRunOptions } from "../spec/validate-options.gen.js";
import { MAX_PROMPT_BYTES, type ResolvedOptions, type RunOptions } from "../types.ts";
import { type Fields, isRecord, mapValues, withoutUndefined } from "../util/objects.ts";
import { wordsOf } from "../util/shell-words.ts";
import { readMcpFile } from "./mcp-file.ts";

const HOME_WORDS = ["inherit", "private"];

function refuse(message: string): never {
  throw new ReinsError("invalid-option", message);
}

function checkOptions(options: Partial<RunOptions>): void {
  const given: Fields = withoutUndefined(options);
  for (const [name, value] of Object.entries(given)) {
    if (!Object.hasOwn(OPTION_SCHEMAS, name))
      refuse(`Unknown option "${name}".${didYouMean(name, Object.keys(OPTION_SCHEMAS))}`);
    if (typeof value === "string" && OPTION_SCHEMAS[name]?.pattern && !value.trim()) refuse(`${name} is empty.`);
  }
  const problem = schemaProblem(validateRunOptions, given);
  if (problem) refuse(`${fieldName(problem.path)}: ${problem.message}`);
  const { prompt, baseUrl, home = "inherit", mcp = {} } = options as Partial<ResolvedOptions>;
  if (prompt && Buffer.byteLength(prompt) > MAX_PROMPT_BYTES) refuse("The prompt is larger than the limit of 16 MiB.");
  // UTF-16 without a byte order mark is valid UTF-8, and half of it is NULs.
  if (prompt?.includes("\0") && prompt.replaceAll("\0", "").length <= prompt.length * 0.75)
    refuse("The prompt is full of NUL characters, so it is binary or UTF-16. Give it as UTF-8 text.");
  if (baseUrl !== undefined && !(/^https?:\/\//i.test(baseUrl) && URL.canParse(baseUrl)))
    refuse("baseUrl must be an http:// or https:// address.");
  const meant = /^\w+$/.test(home) && !HOME_WORDS.includes(home) && didYouMean(home, HOME_WORDS);
  if (meant) refuse(`home is "${home}".${meant} For a folder of that name, write ./${home}.`);
  for (const [name, { command, url, type = command ? "stdio" : "http" }] of Object.entries(mcp)) {
    if (type === "stdio" ? !command || url : !url || command)
      refuse(`mcp.${name} needs either a command (stdio) or a url (http, sse).`);
  }
  const { policy, functions = {} } = options as Partial<RunOptions>;
  for (const command of policy?.commands ?? [])
    if (!wordsOf(command)?.every((word) => !word.includes("*")))
      refuse(`policy.commands has "${command}". Give the plain words that a command starts with, such as "npm test".`);
  for (const pattern of policy?.denyRead ?? [])
    if (
      /^(~|\.\.)\/|^#|^\s*$|^\s|\n/.test(pattern) ||
      (isAbsolute(pattern) && dirname(pattern) !== "/" && existsSync(pattern))
    )
      refuse(
        `policy.denyRead has "${pattern}", which would match nothing. Give a pattern as in .gitignore, from the checkout's top.`,
      );
  for (const name of Object.keys(functions))
    if (Object.values(BRIDGE_TOOLS).includes(name))
      refuse(`functions.${name} has the name of a tool of Reins' own. Choose another.`);
  if (Object.hasOwn(mcp, BRIDGE)) refuse(`mcp.${BRIDGE} has the name of Reins' own server. Choose another.`);
}

/** With its variables as text. An empty `env:` reads as null, and means none. */
function withTextEnv<Holder>(holder: Holder): Holder {
  if (!isRecord(holder) || !(holder.env === null || isRecord(holder.env))) return holder;
  const asText = (value: unknown): unknown =>
    typeof value === "number" || typeof value === "boolean" ? String(value) : value;
  return withoutUndefined({ ...holder, env: holder.env ? mapValues(withoutUndefined(holder.env), asText) : undefined });
}

/** Checks a caller's options, and gives them in their plain form. A file that they name is read now, and not again. */
export function acceptOptions<Options extends Partial<RunOptions>>(given: Options): Options {
  if (!isRecord(given)) refuse("Expected an object of options.");
  const options: Fields = { ...withTextEnv(given) };
  const mcp = typeof given.mcp === "string" ? readMcpFile(given.mcp) : given.mcp;
  if (isRecord(mcp)) options.mcp = mapValues(mcp, withTextEnv);
  checkOptions(options);
  if (given.fallback) options.fallback = given.fallback.map(acceptOptions);
  return options as Options;
}

/** The same for options that must hold a prompt. */
export function acceptRun<Options extends Partial<RunOptions>>(given: Options): Options {
  const options = acceptOptions(given);
  if (options.prompt === undefined) refuse("prompt is missing.");
  return options;
}

/** The same for the defaults that a config or an agent's part of one holds. `named` has its files as they were trusted. */
export function withAcceptedDefaults<Holder extends { defaults?: Partial<RunOptions> }>(
  holder: Holder,
  named: Fields = {},
): Holder {
  const { defaults } = holder;
  const path = defaults?.mcp;
  const servers = typeof path === "string" && { mcp: readMcpFile(path, named[path] as Fields | undefined) };
  return defaults ? { ...holder, defaults: acceptOptions({ ...defaults, ...servers } as typeof defaults) } : holder;
}
