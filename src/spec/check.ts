import { didYouMean } from "../errors.ts";
import { ExpressionError } from "../rules/expressions.ts";
import { valueAt } from "../util/objects.ts";
import { type FieldPath, type Problem, schemaProblem } from "./document.ts";
import type { AgentSpec } from "./schema.gen.ts";
import { expandSpec } from "./shorthands.ts";
import { findSlips, type PluginKeys } from "./slips.ts";
import { validateSpec } from "./validate-spec.gen.js";

function missingPart({ transports, auto = [], binary }: AgentSpec): Problem | undefined {
  const stray = auto.find((name) => !Object.hasOwn(transports, name));
  if (stray)
    return {
      path: ["auto"],
      message: `"${stray}" is not under transports.${didYouMean(stray, Object.keys(transports))}`,
    };
  const { cli } = transports;
  if (cli && !binary && !cli.binary) return { path: [], message: 'the field "binary" is missing.' };
  if (cli && cli.stream?.format !== "text" && !cli.stream?.rules)
    return { path: ["transports", "cli", "stream"], message: "expected `rules`, or `format: text`." };
  return undefined;
}

/** A transport's field may have been written under `shared`. */
function asWritten(data: unknown, path: FieldPath): FieldPath {
  const shared = ["shared", ...path.slice(2)];
  const has = (place: FieldPath): boolean => valueAt(data, place.map(String)) !== undefined;
  return path[0] === "transports" && !has(path) && has(shared) ? shared : path;
}

/** The first thing wrong with a spec. */
export function specProblem(data: unknown, plugins: Record<string, PluginKeys>): Problem | undefined {
  const problem = schemaProblem(validateSpec, data);
  if (problem) return problem;
  try {
    findSlips(data as AgentSpec, plugins);
    return missingPart(expandSpec(data as AgentSpec));
  } catch (error) {
    if (error instanceof ExpressionError) return { path: asWritten(data, error.path), message: error.message };
    throw error;
  }
}
