import type { Emit, Rule, SideFile, TransportSpec } from "../spec/schema.gen.ts";
import { type Fields, isRecord, itemsOf, memoize, pickBy } from "../util/objects.ts";
import { compileCondition, compileField, compileMatch, compilePath, compileValue, within } from "./expressions.ts";

/** What a rule gives: its `emit` with the values filled in, or its `end`. A vendor's values may be of any type. */
export type Emitted = Omit<Emit, "type"> & { type: Emit["type"] | "end" };
export type Sink = (emitted: Emitted, record: unknown) => void;
/** Returns whether any rule matched. */
export type Ruleset = (record: unknown, sink: Sink) => boolean;

export function compileRule(rule: Rule): Ruleset {
  const applies = compileCondition(rule);
  const fits = within("where", () => compileMatch(rule.where ?? {}));
  const emit =
    rule.emit?.type === "error" && rule.end && rule.end !== "completed" ? { ...rule.emit, fatal: true } : rule.emit;
  const build = emit && within("emit", () => compileValue(emit));
  const paths = within("each", () => [rule.each ?? []].flat().map(compilePath));
  const fire = (record: unknown, item: unknown, sink: Sink, depth: number): boolean => {
    const path = paths[depth];
    if (path) {
      let fired = false;
      for (const inner of itemsOf(path(record, item))) fired = fire(record, inner, sink, depth + 1) || fired;
      return fired;
    }
    if (depth > 0 && !fits(item)) return false;
    if (build) sink(build(record, item) as Emitted, record);
    if (rule.end) sink({ type: "end", status: rule.end }, record);
    return true;
  };
  return (record, sink) => applies(record) && fire(record, undefined, sink, 0);
}

/** The strings of which a rule's `when` demands one at `path`, or nothing if other values may pass. */
function demanded({ when }: Rule, path: string): unknown[] | undefined {
  const choices = [isRecord(when) && !path.startsWith("$") ? when[path] : undefined].flat();
  return choices.every((choice) => typeof choice === "string" && choice !== "$any") ? choices : undefined;
}

function inOrder(rules: Ruleset[]): Ruleset {
  return (record, sink) => {
    let matched = false;
    for (const rule of rules) matched = rule(record, sink) || matched;
    return matched;
  };
}

/** A field that several rules test is looked up once, and a record meets only those that its value leaves possible. */
function branching(rules: Rule[]): Ruleset {
  const paths = rules.flatMap(({ when }) => (isRecord(when) ? Object.keys(when) : []));
  const path = paths.find((each) => rules.filter((rule) => demanded(rule, each)).length > 1);
  if (path === undefined) return inOrder(rules.map(compileRule));
  const givenValue = (value: unknown, rule: Rule): Rule | [] => {
    const choices = demanded(rule, path);
    if (!choices) return rule;
    return choices.includes(value) ? { ...rule, when: pickBy(rule.when as Fields, (_, key) => key !== path) } : [];
  };
  const values = [...new Set(rules.flatMap((rule) => demanded(rule, path) ?? []))];
  const get = compileField(path);
  // Each is compiled when a record first takes it. The first is for any other value.
  const branches = Array<Ruleset | undefined>(values.length + 1).fill(undefined);
  return (record, sink) => {
    // Not a Map, which would have to hash each record's text.
    const at = values.indexOf(get(record)) + 1;
    branches[at] ??= branching(rules.flatMap((rule) => givenValue(values[at - 1], rule)));
    return branches[at](record, sink);
  };
}

export const compileRules: (rules: Rule[]) => Ruleset = memoize(branching);

export const sideFilesOf = ({ stream }: TransportSpec): SideFile[] => [stream?.sideFile ?? []].flat();

/** The rules of a transport's output, its standard error and its side files. */
export function rulesOf(section: TransportSpec): Rule[] {
  const { rules = [], stderr = [] } = section.stream ?? {};
  return [...rules, ...stderr, ...sideFilesOf(section).flatMap((file) => file.rules)];
}
