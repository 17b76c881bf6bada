import { didYouMean, ReinsError } from "../errors.ts";
import { BUILTIN_SPECS } from "./builtin.gen.ts";
import type { AgentSpec } from "./schema.gen.ts";
import { expandSpec } from "./shorthands.ts";

export interface SpecEntry {
  spec: AgentSpec;
  /** Where the spec came from, then each file that changed its launch. */
  sources: string[];
  /** Whether it is a built-in spec as shipped. */
  isPristine: boolean;
  /** The transports that config overrides by name, each with the file that does. */
  overridden: Map<string, string>;
}

/** The specs of one Reins instance, by id. */
export class Registry {
  readonly #entries = new Map<string, SpecEntry>();

  get ids(): string[] {
    return [...new Set([...Object.keys(BUILTIN_SPECS), ...this.#entries.keys()])].sort();
  }

  add(spec: AgentSpec, source: string, isPristine = false): SpecEntry {
    const entry = { spec: expandSpec(spec), sources: [source], isPristine, overridden: new Map() };
    this.#entries.set(spec.id, entry);
    return entry;
  }

  /** Puts a changed spec in the place of the one with its id. */
  override(spec: AgentSpec, transports: string[], source: string): void {
    const entry = this.get(spec.id);
    const overridden = new Map([...entry.overridden, ...transports.map((name) => [name, source] as const)]);
    const sources = [...entry.sources, source];
    this.#entries.set(spec.id, { spec, sources, overridden, isPristine: entry.isPristine && spec === entry.spec });
  }

  get(id: string | undefined): SpecEntry {
    if (id === undefined)
      throw new ReinsError("invalid-option", `Name an agent. Known agents: ${this.ids.join(", ")}.`);
    const known = this.#entries.get(id);
    if (known) return known;
    if (Object.hasOwn(BUILTIN_SPECS, id)) return this.add(JSON.parse(BUILTIN_SPECS[id] as string), "built-in", true);
    const meant = didYouMean(String(id), this.ids);
    throw new ReinsError("unknown-agent", `Unknown agent "${id}".${meant} Known agents: ${this.ids.join(", ")}.`);
  }
}

/** How a spec is known to be right, in words. */
export function verification({ verified }: AgentSpec): string {
  if (verified?.version) return `run against ${verified.version}`;
  return verified?.documented ? "documented only" : "not verified";
}

/** The transports that `auto` may choose, fastest first. */
export function autoTransports(spec: AgentSpec): string[] {
  return spec.auto ?? Object.keys(spec.transports);
}

/** The transport that stands for the vendor's own command line: the generic runner if the spec has it, else the first. */
export function mainTransport({ transports }: AgentSpec): string {
  return transports.cli ? "cli" : (Object.keys(transports)[0] as string);
}
