import { didYouMean } from "../errors.ts";
import { compileCondition, compileMatch, ExpressionError, within } from "../rules/expressions.ts";
import { compileRules } from "../rules/rules.ts";
import { isRecord } from "../util/objects.ts";
import { type Problem, schemaProblem } from "./document.ts";
import type { AgentSpec, Rule } from "./schema.gen.ts";
import { validateSpec } from "./validate-spec.gen.js";

/** Fields whose content is the vendor's own, however it is named. */
const FREE_FORM = new Set([
  "env",
  "seed",
  "files",
  "homeFiles",
  "stdin",
  "session",
  "turn",
  "vars",
  "plugin",
  "send",
  "verify",
  "when",
  "unless",
]);

function compileExpressions(node: unknown): void {
  if (typeof node !== "object" || node === null) return;
  if (isRecord(node)) compileCondition(node);
  for (const [key, inner] of Object.entries(node)) {
    if ((key === "rules" || key === "stderr") && Array.isArray(inner)) within(key, () => compileRules(inner as Rule[]));
    else if (key === "until") within(key, () => compileMatch(inner));
    else if (!FREE_FORM.has(key)) within(key, () => compileExpressions(inner));
  }
}

/** Unknown braces stay literal, so a mistyped placeholder would silently drop its option. */
function mistypedPlaceholder({ transports }: AgentSpec): Problem | undefined {
  for (const [transport, { options = {} }] of Object.entries(transports)) {
    for (const [option, fragment] of Object.entries(options)) {
      const names = [...JSON.stringify(fragment).matchAll(/\{(\w+)(?=[}.|])/g)].map(([, name = ""]) => name);
      const typed =
        !names.includes(option) &&
        names.find((name) => !["home", "vars"].includes(name) && didYouMean(name, [option], 2));
      if (typed)
        return {
          path: ["transports", transport, "options", option],
          message: `{${typed}} is no placeholder. Did you mean {${option}}?`,
        };
    }
  }
  return undefined;
}

/** The first thing wrong with a spec. */
export function specProblem(data: unknown): Problem | undefined {
  const problem = schemaProblem(validateSpec, data);
  if (problem) return problem;
  const { transports, auto = [], binary } = data as AgentSpec;
  const stray = auto.find((name) => !Object.hasOwn(transports, name));
  if (stray)
    return {
      path: ["auto"],
      message: `"${stray}" is not under transports.${didYouMean(stray, Object.keys(transports))}`,
    };
  const { cli } = transports;
  if (cli && !binary && !cli.binary) return { path: [], message: 'the field "binary" is missing.' };
  if (cli && cli.stream?.format !== "text" && !cli.stream?.rules) {
    return { path: ["transports", "cli", "stream"], message: "expected `rules`, or `format: text`." };
  }
  try {
    compileExpressions(data);
    return mistypedPlaceholder(data as AgentSpec);
  } catch (error) {
    if (error instanceof ExpressionError) return { path: error.path, message: error.message };
    throw error;
  }
}
