import { didYouMean, ReinsError } from "../errors.ts";
import type { AgentSpec } from "../spec/schema.gen.ts";
import type { ResolvedOptions } from "../types.ts";
import { escapeRegex } from "../util/text.ts";

/** `name(pattern)`, taken apart. */
export function parseRule(rule: string): { name: string; pattern?: string } {
  const [, name = rule, pattern] = /^([^(]*)\((.*)\)$/s.exec(rule) ?? [];
  return { name, pattern };
}

export const fits = (pattern: string, name: string): boolean =>
  new RegExp(`^${pattern.split("*").map(escapeRegex).join(".*")}$`).test(name);

/** Vendors ignore a rule for a tool that they do not have, so a misspelt denial would deny nothing. */
export function requireKnownTools(
  { id, tools: declared = {} }: AgentSpec,
  { tools = {}, mcp = {} }: ResolvedOptions,
): void {
  const known = Object.values(declared).flat();
  const plain = known.filter((name) => !name.includes("*"));
  for (const [list, rules] of Object.entries(tools)) {
    for (const { name } of (rules ?? []).map(parseRule)) {
      if (known.some((each) => fits(each, name) || fits(name, each)) || Object.hasOwn(mcp, name)) continue;
      const meant = didYouMean(name, plain, declared.other ? undefined : 1);
      if (!meant && !declared.other) continue;
      const message = `tools.${list} names "${name}", which is no tool of ${id}.${meant || ` It has: ${plain.join(", ")}.`}`;
      throw new ReinsError("unsupported-option", message, plain);
    }
  }
}
