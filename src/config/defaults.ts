import { isSecretName } from "../events/secrets.ts";
import type { Registry } from "../spec/registry.ts";
import type { AgentSpec } from "../spec/schema.gen.ts";
import type { AgentOptions, ResolvedOptions, RunOptions } from "../types.ts";
import { pickBy, withoutUndefined } from "../util/objects.ts";
import { isAllowlisted } from "../vendor/environment.ts";

/** What a call's options are laid over. */
export interface Defaults {
  readonly registry: Registry;
  /** The defaults of each config file, then the instance's. */
  readonly levels: { defaults?: AgentOptions; agents?: Record<string, { defaults?: AgentOptions }> }[];
}

/** Options that mean something to one vendor only, or that another must never see. */
const VENDOR_BOUND = "agent model effort apiKey baseUrl resume continue fork command args transport tools".split(" ");

/** What another vendor may have of options that were given for `from`. */
export function forAnotherVendor<T extends AgentOptions>(options: T, from: AgentSpec | undefined, to: AgentSpec): T {
  const isMeantForIt = (name: string): boolean => isAllowlisted(to, name) && !(from && isAllowlisted(from, name));
  const env = options.env && pickBy(options.env, (value, name) => !value || !isSecretName(name) || isMeantForIt(name));
  const home = options.home && options.home !== "inherit" ? "private" : options.home;
  return withoutUndefined({ ...pickBy(options, (_, name) => !VENDOR_BOUND.includes(name)), env, home });
}

/**
 * Lays the call's options over the defaults. What a level says beside its `agent` is for that vendor alone. For a
 * fallback, `firstAgent` owns the general defaults that name no agent.
 */
export function withDefaults(
  { levels, registry }: Defaults,
  call: Partial<RunOptions>,
  firstAgent?: string,
): ResolvedOptions {
  const { spec } = registry.get(call.agent ?? levels.findLast((level) => level.defaults?.agent)?.defaults?.agent);
  const layers = levels.flatMap(({ defaults = {}, agents }) => {
    const owner = defaults.agent ?? firstAgent ?? spec.id;
    const general =
      owner === spec.id
        ? defaults
        : forAnotherVendor(defaults, registry.ids.includes(owner) ? registry.get(owner).spec : undefined, spec);
    return [general, agents?.[spec.id]?.defaults ?? {}];
  });
  const options: AgentOptions = {};
  for (const layer of [...layers, call]) {
    const env = layer.env && { ...options.env, ...withoutUndefined(layer.env) };
    // What a default denies stays denied.
    const deny = [...new Set([...(options.tools?.deny ?? []), ...(layer.tools?.deny ?? [])])];
    const tools = layer.tools && { ...options.tools, ...layer.tools, deny };
    const denyRead = [...new Set([...(options.policy?.denyRead ?? []), ...(layer.policy?.denyRead ?? [])])];
    const policy = layer.policy && {
      ...options.policy,
      ...withoutUndefined(layer.policy),
      ...(denyRead.length > 0 && { denyRead }),
    };
    Object.assign(options, withoutUndefined({ ...layer, env, tools, policy }));
  }
  // A check that is meant for every edit would only fail a review, which can do nothing about it.
  const canMend = options.permission === "edit" || options.permission === "full";
  return {
    permission: "read-only",
    ...options,
    ...(!canMend && { check: call.check }),
    agent: spec.id,
  } as ResolvedOptions;
}
