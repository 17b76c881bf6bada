import { existsSync } from "node:fs";
import { dirname, isAbsolute } from "node:path";
import { didYouMean, ReinsError } from "../errors.ts";
import { BRIDGE, BRIDGE_TOOLS } from "../events/bridge-calls.ts";
import { OPTION_SCHEMAS } from "../spec/builtin.gen.ts";
import { fieldName, schemaProblem } from "../spec/document.ts";
import { validateRunOptions } from "../spec/validate-options.gen.js";
import { MAX_PROMPT_BYTES, type RunOptions } from "../types.ts";
import { type Fields, isRecord, withoutUndefined } from "../util/objects.ts";
import { wordsOf } from "../util/shell-words.ts";

const HOME_WORDS = ["inherit", "private"];

function refuse(message: string): never {
  throw new ReinsError("invalid-option", message);
}

export function checkOptions(options: Partial<RunOptions>): void {
  if (!isRecord(options)) refuse("Expected an object of options.");
  const given: Fields = withoutUndefined(options);
  for (const [name, value] of Object.entries(given)) {
    if (!Object.hasOwn(OPTION_SCHEMAS, name))
      refuse(`Unknown option "${name}".${didYouMean(name, Object.keys(OPTION_SCHEMAS))}`);
    if (typeof value === "string" && OPTION_SCHEMAS[name]?.pattern && !value.trim()) refuse(`${name} is empty.`);
  }
  const problem = schemaProblem(
    validateRunOptions,
    isRecord(given.env) ? { ...given, env: withoutUndefined(given.env) } : given,
  );
  if (problem) refuse(`${fieldName(problem.path)}: ${problem.message}`);
  const { prompt, baseUrl, home = "inherit", mcp = {}, fallback = [] } = options as Partial<RunOptions>;
  if (prompt && Buffer.byteLength(prompt) > MAX_PROMPT_BYTES) refuse("The prompt is larger than the limit of 16 MiB.");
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
  for (const attempt of fallback) checkOptions(attempt);
}

/** Checks options that must hold a prompt. */
export function checkRun(options: Partial<RunOptions>): void {
  checkOptions(options);
  if (options.prompt === undefined) refuse("prompt is missing.");
}
