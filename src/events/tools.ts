import { textOf } from "../rules/expressions.ts";
import type { Emitted } from "../rules/rules.ts";
import type { AgentSpec } from "../spec/schema.gen.ts";
import type { ToolCall, ToolKind, ToolResult } from "../types.ts";
import { memoize } from "../util/objects.ts";
import { readInput } from "./tool-input.ts";

const KINDS: unknown[] = ["read", "edit", "execute", "search", "fetch"] satisfies ToolKind[];

const kindsOf = memoize(
  (spec: AgentSpec) =>
    new Map(Object.entries(spec.tools ?? {}).flatMap(([kind, names]) => names.map((name) => [name, kind as ToolKind]))),
);

export function toToolCall(spec: AgentSpec, emitted: Partial<Emitted>, fallbackId: string, cwd?: string): ToolCall {
  const name = textOf(emitted.name);
  const kind = kindsOf(spec).get(name) ?? (KINDS.includes(emitted.kind) ? (emitted.kind as ToolKind) : "other");
  const call = { id: textOf(emitted.id) || fallbackId, name, kind, input: emitted.input ?? {} };
  return {
    ...call,
    ...readInput(spec, call, cwd),
    ...(Boolean(emitted.parentId) && { parentId: textOf(emitted.parentId) }),
  };
}

export function toToolResult(spec: AgentSpec, emitted: Partial<Emitted>, fallbackId: string): ToolResult {
  const given = emitted.output ?? "";
  const output = textOf(given) || (typeof given === "string" ? "" : JSON.stringify(given));
  const saysRefused =
    emitted.isError !== false && spec.denials && new RegExp(spec.denials, "i").test(output.slice(0, 4096));
  const result = { id: textOf(emitted.id) || fallbackId, output, isError: Boolean(emitted.isError) };
  return emitted.denied || saysRefused ? { ...result, isError: true, denied: true } : result;
}
