import { dirname, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { PLUGIN_KEYS } from "../builtin-plugins.ts";
import { didYouMean, ReinsError } from "../errors.ts";
import { specProblem } from "../spec/check.ts";
import { type Document, problemError, subDocument } from "../spec/document.ts";
import type { Registry } from "../spec/registry.ts";
import type { AgentConfig, AgentSpec, Config } from "../spec/schema.gen.ts";
import { expandSpec } from "../spec/shorthands.ts";
import { readSpecFile } from "../spec/spec-file.ts";
import { type Fields, isRecord, mapValues, merge, valueAt } from "../util/objects.ts";
import { readConfig } from "./files.ts";
import { type Level, specsBeside } from "./locations.ts";
import { isHarmless, isTrusted } from "./trust.ts";

export interface LoadedLevel {
  config?: Document;
  specs: Document[];
}

export function readLevel({ config, specs }: Level): LoadedLevel {
  return { config: config ? readConfig(config) : undefined, specs: specs.map(readSpecFile) };
}

export function namedLevel(config: string): Level {
  return { config: resolve(config), specs: specsBeside(dirname(resolve(config))) };
}

/** The project's files that need trust and lack it. */
export function untrustedIn({ config, specs }: LoadedLevel): Document[] {
  const needingTrust = config && !isHarmless(config.data as Config) ? [config, ...specs] : specs;
  return needingTrust.filter((document) => !isTrusted(document));
}

export function requireTrust(level: LoadedLevel): void {
  const files = untrustedIn(level).map(({ source }) => source);
  if (files.length === 0) return;
  throw new ReinsError(
    "untrusted",
    `${files.join(", ")} can change what Reins runs, and is not trusted as it stands. Read it, then run \`reins trust\`; ` +
      "or pass --trust (trust: true), name it with --config, or skip project files with --no-config (config: false).",
  );
}

export function addSpecs(registry: Registry, specs: Document[]): void {
  const seen = new Map<string, string>();
  const isVariant = ({ data }: Document): number => Number(isRecord(data) && "extends" in data);
  for (const document of specs.toSorted((a, b) => isVariant(a) - isVariant(b))) {
    const spec = isVariant(document) ? variantOf(registry, document) : (document.data as AgentSpec);
    const problem = specProblem(spec, PLUGIN_KEYS);
    if (problem) throw problemError(document, problem);
    if (seen.has(spec.id))
      throw problemError(document, { path: ["id"], message: `${seen.get(spec.id)} has the id "${spec.id}" too.` });
    seen.set(spec.id, document.source);
    registry.add(spec, document.source);
  }
}

function variantOf(registry: Registry, document: Document): AgentSpec {
  const { extends: id, ...own } = document.data as Fields;
  if (!registry.ids.includes(id as string))
    throw problemError(document, {
      path: ["extends"],
      message: `no spec has this id.${didYouMean(String(id), registry.ids)}`,
    });
  // Without an id of its own it is refused, and does not take its base's place unasked.
  const { id: _, ...base } = registry.get(id as string).spec;
  // What was proved, and where it is installed, are facts of the base's binary.
  const ofBinary = own.binary ? { verified: null, find: null, install: null } : {};
  return overrideSpec(base as AgentSpec, { ...ofBinary, ...own })[0];
}

const EVERY_TRANSPORT = "*";

/** The spec with an override laid over it, and the transports that now differ from the others by it. */
function overrideSpec(spec: AgentSpec, { shared = {}, ...override }: Fields): [AgentSpec, string[]] {
  const { transports = {} } = override;
  if (!isRecord(transports)) return [merge(spec, override, "replace") as AgentSpec, []];
  const { [EVERY_TRANSPORT]: common = {}, ...byName } = transports;
  // A posture that is taken away must not stay open on another transport.
  const postures = Object.values(byName).flatMap((section) => Object.entries(valueAt(section, ["permissions"]) ?? {}));
  const removed = Object.fromEntries(postures.filter(([, posture]) => posture === null));
  const forAll = Object.keys(removed).length > 0 ? [shared, common, { permissions: removed }] : [shared, common];
  const layers = forAll.map((section) => mapValues(spec.transports, () => section));
  const lay = (base: AgentSpec, transports: unknown): AgentSpec => merge(base, { transports }, "replace") as AgentSpec;
  const alike = layers.reduce(lay, merge(spec, { ...override, transports: {} }, "replace") as AgentSpec);
  const result = lay(alike, byName);
  if (!override.auto && result.auto) result.auto = result.auto.filter((name) => valueAt(result.transports, [name]));
  const differs = (name: string): boolean => !isDeepStrictEqual(result.transports[name], alike.transports[name]);
  return [result, Object.keys(result.transports).filter(differs)];
}

/** Applies a config's spec overrides, each validated like a spec. */
export function applyOverrides(registry: Registry, config: Document): void {
  for (const [id, settings] of Object.entries((config.data as Config).agents ?? {})) {
    const document = subDocument(config, ["agents", id]);
    const { defaults: _, enabled: __, extraArgs, ...override }: AgentConfig = settings;
    const isOverride = Object.keys(override).length > 0;
    if (!registry.ids.includes(id)) {
      // A user's config may speak of an agent that only some of their projects have.
      const meant = didYouMean(id, registry.ids, id.length / 3);
      if (!meant) continue;
      throw problemError(config, { path: ["agents", id], isKey: true, message: `no spec has this id.${meant}` });
    }
    const entry = registry.get(id);
    if (extraArgs && !isOverride) registry.override(entry.spec, [], config.source);
    if (!isOverride) continue;
    const [spec, named] = overrideSpec(entry.spec, override);
    const problem =
      spec.id === id ? specProblem(spec, PLUGIN_KEYS) : { path: ["id"], message: "an override cannot change the id." };
    if (problem) {
      const meant =
        problem.isKey &&
        problem.path.length === 1 &&
        didYouMean(String(problem.path[0]), ["defaults", "extraArgs", "enabled"]);
      throw problemError(document, meant ? { ...problem, message: `unknown field.${meant}` } : problem);
    }
    registry.override(expandSpec(spec), named, config.source);
  }
}
