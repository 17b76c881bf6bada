// Mistakes that the schema cannot see, each of which would silently drop a flag or an event.
import { choicesFor, nearMiss } from "../errors.ts";
import { compileCondition, compileMatch, ExpressionError, within } from "../rules/expressions.ts";
import { compileRule } from "../rules/rules.ts";
import { isRecord } from "../util/objects.ts";
import { EVENT_FIELDS, EVENT_VALUES } from "./builtin.gen.ts";
import type { AgentSpec, Emit, Part, Rule, TransportSpec } from "./schema.gen.ts";
import { SCOPE_NAMES, SCOPE_VALUES } from "./scope.ts";
import { FREE_FORM, rulesByEntry, withWholeTransports } from "./shorthands.ts";

/** The keys that a plugin takes in each of its maps. A map that is not listed is passed on unread. */
export type PluginKeys = Partial<Record<"plugin" | "session" | "turn", string[]>>;

const TEMPLATES = "args lastArgs env files homeFiles stdin session turn vars expose refuse notice".split(" ");

function requireAmong(value: unknown, choices: readonly unknown[], what: string): void {
  if (choices.includes(value)) return;
  throw new ExpressionError(`${JSON.stringify(value)} is no ${what}.${choicesFor(String(value), choices.map(String))}`);
}

function forEach(node: unknown, visit: (inner: unknown, key: string) => void): void {
  if (typeof node === "object" && node)
    for (const [key, inner] of Object.entries(node)) within(key, () => visit(inner, key));
}

/** Other braces are text, as in a program or a vendor's own template, so only a near miss is a slip. */
function requireNoNearMiss(name: string, names: string[], prefix = ""): void {
  const meant = !names.includes(name) && nearMiss(name, names, name.length < 8 ? 1 : 2);
  if (meant) throw new ExpressionError(`{${prefix}${name}} is no placeholder. Did you mean {${prefix}${meant}}?`);
}

interface Known {
  names: string[];
  vars: string[];
  keys: PluginKeys;
}

function checkTemplate(template: unknown, known: Known): void {
  forEach(template, (inner, key) => {
    for (const each of [key, inner]) checkTemplate(each, known);
  });
  if (typeof template !== "string") return;
  for (const [, name = "", field] of template.matchAll(/(?<!\$)\{([A-Za-z]\w*)(?:\.([\w-]+))?[\w.|:-]*\}/g)) {
    if (name === "item" && !known.names.includes(name)) throw new ExpressionError("{item} needs an `each` around it.");
    requireNoNearMiss(name, known.names);
    if (name === "vars" && field) requireNoNearMiss(field, known.vars, "vars.");
  }
}

function checkName(path: string, known: Known): void {
  const [name, field] = path.split(".");
  requireAmong(name, known.names, "name that a fragment knows");
  if (name === "vars" && field) requireNoNearMiss(field, known.vars, "vars.");
}

function checkCondition(match: unknown, known: Known): void {
  if (Array.isArray(match)) forEach(match, (choice) => checkCondition(choice, known));
  else if (!isRecord(match)) throw new ExpressionError("expected a map, or a list of maps.");
  else
    forEach(match, (wanted, path) => {
      checkName(path, known);
      const values = SCOPE_VALUES[path];
      for (const value of [wanted].flat())
        if (values && value !== null && value !== "$any" && !isRecord(value))
          requireAmong(value, values, `value of ${path}`);
    });
}

function checkPart(part: Part | TransportSpec, outer: Known): void {
  const { each, as = "item" } = part as Part;
  if (each) within("each", () => checkName(each, outer));
  const known = each ? { ...outer, names: [...outer.names, as] } : outer;
  forEach(part, (inner, key) => {
    const keys = known.keys[key as keyof PluginKeys];
    if (keys) forEach(inner, (_, setting) => requireAmong(setting, keys, `setting of this transport's \`${key}\``));
    if (TEMPLATES.includes(key)) checkTemplate(inner, known);
    else if (key === "when" || key === "unless") checkCondition(inner, known);
    else if (["also", "options", "permissions"].includes(key))
      forEach(inner, (further) => checkPart(further as Part, known));
    else if (key !== "plugin" && isRecord(inner) && key !== "stream") checkPart(inner, known);
  });
}

/** The texts that a value can come to, as far as the spec spells them out. */
function literalsOf(value: unknown): unknown[] {
  if (!isRecord(value)) return typeof value === "string" && !value.startsWith("$") ? [value] : [];
  const [, table = {}, otherwise] = (value.$lookup ?? []) as [unknown, object?, unknown?];
  return [...((value.$first ?? []) as unknown[]), ...Object.values(table), otherwise].flatMap(literalsOf);
}

function checkEvent(emit: Emit): void {
  forEach(emit, (value, field) => {
    if (field !== "type") requireAmong(field, EVENT_FIELDS[emit.type] ?? [], `field of \`${emit.type}\``);
    const values = EVENT_VALUES[`${emit.type}.${field}`];
    for (const literal of values ? literalsOf(value) : [])
      requireAmong(literal, values ?? [], `${field} of \`${emit.type}\``);
  });
}

function checkExpressions(node: unknown): void {
  if (isRecord(node)) compileCondition(node);
  forEach(node, (inner, key) => {
    if ((key === "rules" || key === "stderr") && Array.isArray(inner))
      forEach(rulesByEntry(inner), (rules) => {
        for (const rule of rules as Rule[]) {
          compileRule(rule);
          within("emit", () => rule.emit && checkEvent(rule.emit));
        }
      });
    else if (key === "until") compileMatch(inner);
    else if (!FREE_FORM.has(key)) checkExpressions(inner);
  });
}

function varsIn(node: unknown): string[] {
  const fields = Object.entries(typeof node === "object" ? (node ?? {}) : {});
  return fields.flatMap(([key, inner]) => (key === "vars" ? Object.keys(inner ?? {}) : varsIn(inner)));
}

/** Throws an `ExpressionError` at the first. */
export function findSlips(written: AgentSpec, plugins: Record<string, PluginKeys>): void {
  const spec = withWholeTransports(written);
  checkExpressions(spec);
  within("mcpShape", () => checkTemplate(spec.mcpShape, { names: ["server"], vars: [], keys: {} }));
  within("transports", () =>
    forEach(spec.transports, (section, name) =>
      checkPart(section as TransportSpec, { names: SCOPE_NAMES, vars: varsIn(section), keys: plugins[name] ?? {} }),
    ),
  );
}
