import { type Defaults, forAnotherVendor, withDefaults } from "../config/defaults.ts";
import { acceptOptions } from "../config/options.ts";
import { ReinsError } from "../errors.ts";
import { isSecretName } from "../events/secrets.ts";
import {
  type AgentOptions,
  type AttemptOptions,
  type FailedAttempt,
  PERMISSIONS,
  type ResolvedOptions,
  type RunOptions,
} from "../types.ts";
import { mapValues, withoutUndefined } from "../util/objects.ts";
import type { Detour } from "./detour.ts";
import { awaitedBy } from "./nesting.ts";

const WORTH_ANOTHER_TRY = ["rate-limit", "overloaded", "network", "auth", "billing"];
/** Stops an `onFallback` that never gives up. */
const MOST_ATTEMPTS = 20;

/** Decides what follows a failed attempt. */
export class Fallbacks {
  readonly #context: Defaults;
  readonly #call: RunOptions;
  readonly #first: ResolvedOptions;
  #listed: { attempt: AttemptOptions; options: ResolvedOptions }[];
  readonly #detour: Detour | undefined;
  /** The fallback that is being tried, if one is. */
  #current: AttemptOptions | undefined;
  readonly #run: object;
  #tries = 0;

  /** `call` holds the caller's own options, `first` the same with their defaults. */
  constructor(context: Defaults, call: RunOptions, first: ResolvedOptions, run: object, detour?: Detour) {
    this.#detour = detour;
    this.#context = context;
    this.#run = run;
    this.#call = call;
    this.#first = first;
    this.#listed = (first.fallback ?? []).map((attempt) => ({ attempt, options: this.#optionsFor(attempt) }));
  }

  get hasMore(): boolean {
    return this.#listed.length > 0 || this.#first.onFallback !== undefined;
  }

  /** Whether the current attempt is a fallback. */
  get isUnderWay(): boolean {
    return this.#current !== undefined;
  }

  /** The options of a session's turn that starts on its fallback. Its own agent then comes last. */
  takeDetour(): ResolvedOptions | undefined {
    const attempt = this.#detour?.attempt;
    if (!attempt) return undefined;
    const options = this.#optionsFor(attempt);
    const others = this.#listed.filter(
      (each) => each.options.agent !== options.agent || each.options.model !== options.model,
    );
    this.#listed = [...others, { attempt: {}, options: this.#first }];
    this.#current = attempt;
    return options;
  }

  /** The current attempt has completed. */
  answered(): void {
    this.#detour?.answeredBy(this.#current);
  }

  async next(failure: FailedAttempt, isRefusal: boolean): Promise<ResolvedOptions | undefined> {
    if (++this.#tries >= MOST_ATTEMPTS) return undefined;
    if (!this.#current && WORTH_ANOTHER_TRY.includes(failure.error.kind)) this.#detour?.rest(failure.error.retryAt);
    const listed =
      !failure.changed && (isRefusal || WORTH_ANOTHER_TRY.includes(failure.error.kind)) && this.#listed.shift();
    if (listed) this.#current = listed.options === this.#first ? undefined : listed.attempt;
    if (listed) return listed.options;
    const { onFallback } = this.#first;
    const chosen = onFallback && (await awaitedBy(this.#run, () => onFallback(failure)));
    if (!chosen) return undefined;
    this.#current = acceptOptions(chosen);
    return this.#optionsFor(this.#current);
  }

  /** Says why the next listed fallback was left out, if there is one. */
  whyNot({ agent, error, changed }: FailedAttempt): string | undefined {
    const next = this.#listed[0]?.options;
    const why = changed
      ? `${agent} may have changed something already`
      : `a fallback follows only ${WORTH_ANOTHER_TRY.join(", ")}, and this is ${error.kind}`;
    return next && `The fallback ${next.agent} was not tried: ${why}. onFallback can choose to go on.`;
  }

  #optionsFor(attempt: AttemptOptions): ResolvedOptions {
    const first = this.#first;
    const agent = attempt.agent ?? first.agent;
    const isSameVendor = agent === first.agent;
    requireOwnTools(first, agent, attempt);
    const { registry } = this.#context;
    const inherited = isSameVendor
      ? this.#call
      : forAnotherVendor(this.#call, registry.get(first.agent).spec, registry.get(agent).spec);
    const narrowest = PERMISSIONS.find(
      (permission) => permission === first.permission || permission === attempt.permission,
    );
    const own = {
      ...inherited,
      ...withoutUndefined(attempt),
      agent,
      permission: narrowest,
      workspace: first.workspace ?? "in-place",
      check: first.check ?? false,
      policy: first.policy,
    };
    const options = withDefaults(this.#context, own, first.agent);
    return isSameVendor && movesEndpoint(attempt, first) ? withoutKeys(options, attempt) : options;
  }
}

/** Another vendor has other names for its tools, so what was denied by name would be open to it. */
export function requireOwnTools(first: ResolvedOptions, agent: string, { tools }: AgentOptions): void {
  if (agent === first.agent || !first.tools?.deny?.length || tools) return;
  throw new ReinsError(
    "invalid-option",
    `tools.deny names tools of ${first.agent}. Give ${agent} its own tools, so that it is no wider.`,
  );
}

function movesEndpoint({ baseUrl, env = {} }: AttemptOptions, first: ResolvedOptions): boolean {
  const isNewAddress = ([name, value]: [string, string | null | undefined]): boolean =>
    /^https?:\/\//i.test(value ?? "") && !/proxy/i.test(name) && value !== first.env?.[name];
  return (baseUrl !== undefined && baseUrl !== first.baseUrl) || Object.entries(env).some(isNewAddress);
}

/** A key belongs to its endpoint, so only those that the attempt names itself go to another. */
function withoutKeys(options: ResolvedOptions, attempt: AttemptOptions): ResolvedOptions {
  const env = mapValues(options.env ?? {}, (value, name) =>
    isSecretName(name) && !attempt.env?.[name] ? null : value,
  );
  return { ...options, apiKey: attempt.apiKey, env };
}
