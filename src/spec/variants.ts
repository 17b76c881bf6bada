import { isDeepStrictEqual } from "node:util";
import { EFFORTS, type Effort } from "../types.ts";
import type { AgentSpec } from "./schema.gen.ts";

type Variants = NonNullable<AgentSpec["variants"]>;

/** The parts of `<family>[-<effort>][-<tail>]`, where a tail may also precede the effort. Dots count as dashes. */
export function parseVariant(id: string, { tails = [] }: Variants): { family: string; effort?: Effort; tail: string } {
  const words = id
    .toLowerCase()
    .replace(/extra[-_]high/, "xhigh")
    .split(/[-._]/);
  const tail: string[] = [];
  const takeTails = (): void => {
    while (words.length > 1 && tails.includes(words.at(-1) as string)) tail.push(words.pop() as string);
  };
  takeTails();
  const effort = words.length > 1 ? EFFORTS.find((level) => level === words.at(-1)) : undefined;
  if (effort) words.pop();
  takeTails();
  return { family: words.join("-"), effort, tail: tail.sort().join("-") };
}

/** The listed id for each effort that the model's family has. */
export function variantsOf(model: string, listed: string[], variants: Variants): Map<Effort, string> {
  const wanted = parseVariant(model, variants);
  const family = listed
    .map((id) => ({ id, ...parseVariant(id, variants) }))
    .filter(({ family, tail }) => family === wanted.family && tail === wanted.tail);
  const byEffort = new Map(family.flatMap(({ id, effort }) => (effort ? [[effort, id] as const] : [])));
  const [plain, another] = family.filter(({ effort }) => !effort);
  const level = variants.plainIsNone ? "none" : variants.plainIsMedium && "medium";
  if (level && plain && !another && byEffort.size > 0 && !byEffort.has(level)) byEffort.set(level, plain.id);
  return byEffort;
}

/** The listed spelling of a model that was asked for without an effort. */
export function listedSpelling(model: string, listed: string[], variants: Variants): string {
  if (listed.includes(model)) return model;
  const wanted = parseVariant(model, variants);
  const family = listed.filter((id) => parseVariant(id, variants).family === wanted.family);
  const same = family.find((id) => JSON.stringify(parseVariant(id, variants)) === JSON.stringify(wanted));
  return same ?? (family.length === 1 && !wanted.effort ? (family[0] as string) : model);
}

/** The listed id that stands for a model at an effort, or the model and the effort apart where only its family is listed. */
export function chooseVariant(
  model: string,
  effort: string | undefined,
  listed: string[],
  variants: Variants,
): { model: string; effort?: string } {
  const variant = effort && variantsOf(model, listed, variants).get(effort as Effort);
  if (variant) return { model: variant };
  const spelled = listedSpelling(model, listed, variants);
  const wanted = parseVariant(model, variants);
  const isFamily = (id: string): boolean =>
    isDeepStrictEqual(parseVariant(id, variants), { ...wanted, effort: undefined });
  const family = !listed.includes(spelled) && wanted.effort && listed.find(isFamily);
  return family ? { model: family, effort: effort ?? wanted.effort } : { model: spelled, effort };
}
