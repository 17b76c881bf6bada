import type { Emit, Rule, SideFile, TransportSpec } from "../spec/schema.gen.ts";
import { type Fields, isRecord, itemsOf, memoize, pickBy } from "../util/objects.ts";
import { compileCondition, compileMatch, compilePath, compileValue, within } from "./expressions.ts";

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

/** The strings of which a rule's `when` demands one at `key`, or nothing if other values may pass. */
function demanded({ when }: Rule, key: string): unknown[] | undefined {
  const choices = [isRecord(when) ? when[key] : undefined].flat();
  return choices.every((choice) => typeof choice === "string" && choice !== "$any") ? choices : undefined;
}

export const compileRules: (rules: Rule[]) => Ruleset = memoize((rules) => {
  // Most rules test the same field first, so a record meets only those that its value there leaves possible.
  const key =
    Object.keys(rules.find(({ when }) => isRecord(when))?.when ?? {}).find((name) => /^\w+$/.test(name)) ?? "";
  const demands = rules.map((rule) => demanded(rule, key));
  const compiled = rules.map((rule, index) => {
    // The look-up below has made this test already.
    const when = demands[index] ? pickBy(rule.when as Fields, (_, name) => name !== key) : rule.when;
    return within(index, () => compileRule({ ...rule, when }));
  });
  const possible = (value: unknown): Ruleset[] =>
    compiled.filter((_, index) => demands[index]?.includes(value) ?? true);
  const byValue = new Map(demands.flat().map((value) => [value, possible(value)]));
  const others = possible(undefined);
  return (record, sink) => {
    let matched = false;
    for (const rule of byValue.get((record as Fields | undefined)?.[key]) ?? others)
      matched = rule(record, sink) || matched;
    return matched;
  };
});

export const sideFilesOf = ({ stream }: TransportSpec): SideFile[] => [stream?.sideFile ?? []].flat();

/** The rules of a transport's output, its standard error and its side files. */
export function rulesOf(section: TransportSpec): Rule[] {
  const { rules = [], stderr = [] } = section.stream ?? {};
  return [...rules, ...stderr, ...sideFilesOf(section).flatMap((file) => file.rules)];
}
