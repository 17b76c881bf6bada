import { didYouMean } from "../errors.ts";
import { type Fields, isRecord, valueAt } from "../util/objects.ts";
import { parseJson } from "../util/text.ts";
import { orNothing } from "../util/timing.ts";

export type Matcher = (value: unknown) => boolean;
export type Getter = (record: unknown, item?: unknown) => unknown;

/** A mistake in a match or a value. `path` leads to it from the expression's top. */
export class ExpressionError extends Error {
  readonly path: (string | number)[] = [];
}

/** Compiles the part of an expression under `key`, so that a mistake in it is located. */
export function within<T>(key: string | number, compile: () => T): T {
  try {
    return compile();
  } catch (error) {
    if (error instanceof ExpressionError) error.path.unshift(key);
    throw error;
  }
}

const isAbsent = (value: unknown): value is null | undefined => value === undefined || value === null;

function regex(source: unknown): RegExp {
  const expression = typeof source === "string" && orNothing(() => new RegExp(source));
  if (expression) return expression;
  throw new ExpressionError("expected a regular expression");
}

/** The steps of a dotted path. A backslash keeps a dot that is part of a key. */
const keysOf = (path: string): string[] => path.split(/(?<!\\)\./).map((key) => key.replaceAll("\\.", "."));

function field(keys: string[]): (value: unknown) => unknown {
  // Only a name that every object inherits needs the slower walk.
  if (keys.some((key) => key in Array.prototype)) return (root) => valueAt(root, keys);
  return (root) => {
    let value = root;
    for (const key of keys) {
      if (typeof value !== "object" || value === null) return undefined;
      value = (value as Fields)[key];
    }
    return value;
  };
}

export const compileField = (path: string): ((value: unknown) => unknown) => field(keysOf(path));

export function compileMatch(pattern: unknown): Matcher {
  if (pattern === null) return isAbsent;
  if (pattern === "$any") return (value) => !isAbsent(value);
  if (Array.isArray(pattern)) {
    const choices = pattern.map((choice, index) => within(index, () => compileMatch(choice)));
    return (value) => choices.some((matches) => matches(value));
  }
  if (!isRecord(pattern)) return (value) => value === pattern;
  const tests = Object.entries(pattern).map(([key, inner]) =>
    within(key, (): Matcher => {
      if (key === "$match") {
        const expression = regex(inner);
        return (value) => typeof value === "string" && expression.test(value);
      }
      if (key === "$atLeast") {
        if (typeof inner !== "number") throw new ExpressionError("expected a number");
        return (value) => typeof value === "number" && value >= inner;
      }
      const [get, matches] = [compileField(key), compileMatch(inner)];
      // The commonest test, spared a call.
      if (typeof inner === "string" && inner !== "$any") return (value) => get(value) === inner;
      return (value) => matches(get(value));
    }),
  );
  return tests.length === 0 ? () => true : tests.reduce((all, next) => (value) => all(value) && next(value));
}

/** The text in a string, a content block or a list of them. */
export function textOf(value: unknown): string {
  if (typeof value === "string") return value;
  if (typeof value === "number") return String(value);
  if (Array.isArray(value)) return value.map(textOf).join("");
  return isRecord(value) ? textOf(value.text ?? value.content) : "";
}

function list(operand: unknown, least: number): unknown[] {
  if (Array.isArray(operand) && operand.length >= least) return operand;
  throw new ExpressionError(`expected a list of at least ${least}`);
}

function then(operand: unknown, change: (value: unknown) => unknown): Getter {
  const get = compileValue(operand);
  return (record, item) => change(get(record, item));
}

const OPERATORS: Record<string, (operand: unknown) => Getter> = {
  $first: (operand) => then(list(operand, 1), (values) => (values as unknown[]).find((value) => !isAbsent(value))),
  $sum: (operand) =>
    then(list(operand, 1), (values) => {
      const numbers = (values as unknown[]).flat().filter((value) => typeof value === "number");
      return numbers.length > 0 ? numbers.reduce((sum, number) => sum + number) : undefined;
    }),
  $minus: (operand) =>
    then(list(operand, 2), (values) => {
      const [from, part] = values as unknown[];
      return typeof from === "number" && typeof part === "number" ? from - part : undefined;
    }),
  $lookup: (operand) =>
    then(list(operand, 2), (values) => {
      const [key, table, otherwise] = values as unknown[];
      const isKey = typeof key !== "object" && isRecord(table) && Object.hasOwn(table, String(key));
      return isKey ? table[String(key)] : otherwise;
    }),
  $text: (operand) => then(operand, (value) => (isAbsent(value) ? undefined : textOf(value))),
  $json: (operand) => then(operand, (value) => (typeof value === "string" ? (parseJson(value) ?? value) : value)),
  $capture: (operand) => {
    const [source, pattern] = list(operand, 2);
    const expression = regex(pattern);
    return then(source, (value) => expression.exec(textOf(value))?.[1]);
  },
};

export function compilePath(path: string): Getter {
  const [root, ...keys] = keysOf(path.replace(/\[(\d+)\]/g, ".$1"));
  if ((root !== "$" && root !== "$item") || keys.includes("")) {
    throw new ExpressionError(`"${path}" is not a path: expected one like $.name or $item.name`);
  }
  // `*` goes into every value of a list or a map.
  const walk = (rest: string[]): ((value: unknown) => unknown) => {
    const star = rest.indexOf("*");
    if (star < 0) return field(rest);
    const [head, tail] = [field(rest.slice(0, star)), walk(rest.slice(star + 1))];
    return (value) => {
      const found = head(value);
      return typeof found === "object" && found ? Object.values(found).map(tail) : undefined;
    };
  };
  const get = walk(keys);
  return root === "$" ? get : (_record, item) => get(item);
}

export function compileValue(template: unknown): Getter {
  if (typeof template === "string" && template.startsWith("$")) return compilePath(template);
  if (Array.isArray(template)) {
    const getters = template.map((inner, index) => within(index, () => compileValue(inner)));
    return (record, item) => getters.map((get) => get(record, item));
  }
  if (!isRecord(template)) return () => template;
  const keys = Object.keys(template);
  const name = keys.find((key) => key.startsWith("$"));
  if (name !== undefined) {
    return within(name, () => {
      const operator = OPERATORS[name];
      if (!operator) throw new ExpressionError(`unknown operator.${didYouMean(name, Object.keys(OPERATORS))}`);
      if (keys.length > 1) throw new ExpressionError("an operator must stand alone in its map");
      return operator(template[name]);
    });
  }
  const getters = keys.map((key) => within(key, () => compileValue(template[key])));
  return (record, item) => {
    const fields: Fields = {};
    for (let index = 0; index < keys.length; index++) {
      const value = (getters[index] as Getter)(record, item);
      if (!isAbsent(value)) fields[keys[index] as string] = value;
    }
    return fields;
  };
}

/** `when` and `unless` as one test. */
export function compileCondition({ when, unless }: { when?: unknown; unless?: unknown }): Matcher {
  const wanted = when === undefined ? () => true : within("when", () => compileMatch(when));
  if (unless === undefined) return wanted;
  const unwanted = within("unless", () => compileMatch(unless));
  return (value) => wanted(value) && !unwanted(value);
}
