import { choicesFor } from "../errors.ts";
import { ExpressionError, within } from "../rules/expressions.ts";
import { EFFORTS, type Effort } from "../types.ts";
import { type Fields, isRecord, mapValues, withoutUndefined } from "../util/objects.ts";
import { PRESETS } from "./builtin.gen.ts";
import type { AgentSpec, Emit, Part, Rule, TransportSpec } from "./schema.gen.ts";

/** Fields whose content is the vendor's own, however it is named. */
export const FREE_FORM: Set<string> = new Set(
  "env seed files homeFiles stdin session turn vars plugin send verify when unless where until mcpShape".split(" "),
);

const FLAGS = { model: "--model", baseUrl: "--base-url", apiKey: "--api-key-env" };

function named<T>(table: Record<string, T>, name: string): T {
  if (Object.hasOwn(table, name)) return table[name] as T;
  throw new ExpressionError(`"${name}" is not known.${choicesFor(name, Object.keys(table))}`);
}

/** Maps merge and all else replaces. Unlike in an override, a `null` stays: in a fragment it unsets a variable. */
function lay<T>(base: unknown, over: T): T {
  if (!isRecord(base) || !isRecord(over)) return over;
  return { ...base, ...mapValues(over, (value, key) => lay(base[key], value)) } as T;
}

function withShape({ from, shape, ...emit }: Emit): Emit {
  if (from === undefined && shape === undefined) return emit;
  if (from === undefined || shape === undefined) throw new ExpressionError("`from` and `shape` go together.");
  const fields = typeof shape === "string" ? within("shape", () => named(PRESETS.usage, shape)) : shape;
  const counts = mapValues(fields, (names) => {
    const paths = [names].flat().map((name) => `${from}.${name}`);
    return paths.length > 1 || from.includes("*") ? { $sum: paths } : paths[0];
  });
  return { ...counts, ...emit };
}

/** The rules that each entry of a list stands for. */
export function rulesByEntry(entries: Rule[]): Rule[][] {
  const rulesFor = ({ use, except = [], ...own }: Rule): Rule[] => {
    if (use === undefined) return [own];
    const [name = "", single] = use.split(".");
    const dialect = within("use", () => named(PRESETS.dialects, name));
    if (single !== undefined) {
      const rule = within("use", () => named(dialect, single));
      return [withoutUndefined({ ...rule, ...own, emit: rule.emit && { ...rule.emit, ...own.emit } })];
    }
    if (Object.keys(own).length > 0)
      throw new ExpressionError(`name the rule to change, as in \`use: ${name}.<rule>\`.`);
    for (const each of except) within("except", () => named(dialect, each));
    const isLeftOut = (each: string): boolean =>
      except.includes(each) || entries.some(({ use }) => use === `${name}.${each}`);
    return Object.entries(dialect).flatMap(([each, rule]) => (isLeftOut(each) ? [] : rule));
  };
  const shaped = ({ emit, ...rule }: Rule): Rule =>
    emit ? { ...rule, emit: within("emit", () => withShape(emit)) } : rule;
  return entries.map((entry, index) => within(index, () => rulesFor(entry).map(shaped)));
}

function withNeeds({ needs, ...part }: Part, id: string, label: string): Part {
  const refusals = (needs ?? []).map((name) => ({
    when: { [name]: null },
    refuse: `${id} needs ${name === "model" ? "a model" : name} with ${label}. Pass ${name} (${FLAGS[name]}).`,
  }));
  return needs ? { ...part, also: [...refusals, ...(part.also ?? [])] } : part;
}

function withLevels({ levels, ...rest }: NonNullable<TransportSpec["effort"]>): Fields {
  const fragment = Object.entries(rest).filter(([key]) => !EFFORTS.includes(key as Effort));
  if (!levels && fragment.length > 0) throw new ExpressionError('the field "levels" is missing.');
  const singly = Object.entries(rest).filter(([key]) => EFFORTS.includes(key as Effort));
  return Object.fromEntries([...singly, ...(levels ?? []).map((level) => [level, Object.fromEntries(fragment)])]);
}

/** Each transport with its preset and the shared part under it. */
export function withWholeTransports({ shared, ...spec }: AgentSpec): AgentSpec {
  const whole = (section: TransportSpec): TransportSpec => {
    const { preset, ...own } = lay(shared, section);
    const base = preset === undefined ? undefined : within("preset", () => named(PRESETS.transports, preset));
    return lay(base, own);
  };
  const transports = within("transports", () =>
    mapValues(spec.transports, (section, name) => within(name, () => whole(section))),
  );
  return { ...spec, transports };
}

/** The spec as the runner reads it, with every shorthand written out. */
export function expandSpec(spec: AgentSpec): AgentSpec {
  const expand = (node: unknown, key: string): unknown => {
    if (Array.isArray(node))
      return key === "rules" || key === "stderr"
        ? rulesByEntry(node).flat()
        : node.map((item, index) => within(index, () => expand(item, key)));
    if (!isRecord(node) || FREE_FORM.has(key)) return node;
    const fields = key === "effort" ? withLevels(withNeeds(node, spec.id, key)) : withNeeds(node, spec.id, key);
    return mapValues(fields as Fields, (inner, name) => within(name, () => expand(inner, name)));
  };
  return expand(withWholeTransports(spec), "") as AgentSpec;
}
