import { type Defaults, forAnotherVendor, withDefaults } from "../config/defaults.ts";
import { checkOptions } from "../config/options.ts";
import { ReinsError } from "../errors.ts";
import { isSecretName } from "../events/secrets.ts";
import {
  type AttemptOptions,
  type FailedAttempt,
  PERMISSIONS,
  type ResolvedOptions,
  type RunOptions,
} from "../types.ts";
import { withoutUndefined } from "../util/objects.ts";
import { awaitedBy } from "./nesting.ts";

const WORTH_ANOTHER_TRY = ["rate-limit", "overloaded", "network", "auth", "billing"];
/** Stops an `onFallback` that never gives up. */
const MOST_ATTEMPTS = 20;

/** Decides what follows a failed attempt. */
export class Fallbacks {
  readonly #context: Defaults;
  readonly #call: RunOptions;
  readonly #first: ResolvedOptions;
  readonly #listed: ResolvedOptions[];
  readonly #run: object;
  #tries = 0;

  /** `call` holds the caller's own options, `first` the same with their defaults. */
  constructor(context: Defaults, call: RunOptions, first: ResolvedOptions, run: object) {
    this.#context = context;
    this.#run = run;
    this.#call = call;
    this.#first = first;
    this.#listed = (first.fallback ?? []).map((attempt) => this.#optionsFor(attempt));
  }

  get hasMore(): boolean {
    return this.#listed.length > 0 || this.#first.onFallback !== undefined;
  }

  async next(failure: FailedAttempt, isRefusal: boolean): Promise<ResolvedOptions | undefined> {
    if (++this.#tries >= MOST_ATTEMPTS) return undefined;
    const listed =
      !failure.changed && (isRefusal || WORTH_ANOTHER_TRY.includes(failure.error.kind)) && this.#listed.shift();
    if (listed) return listed;
    const { onFallback } = this.#first;
    const chosen = onFallback && (await awaitedBy(this.#run, () => onFallback(failure)));
    if (!chosen) return undefined;
    checkOptions(chosen);
    return this.#optionsFor(chosen);
  }

  /** Says why the next listed fallback was left out, if there is one. */
  whyNot({ agent, error, changed }: FailedAttempt): string | undefined {
    const [next] = this.#listed;
    const why = changed
      ? `${agent} may have changed something already`
      : `a fallback follows only ${WORTH_ANOTHER_TRY.join(", ")}, and this is ${error.kind}`;
    return next && `The fallback ${next.agent} was not tried: ${why}. onFallback can choose to go on.`;
  }

  #optionsFor(attempt: AttemptOptions): ResolvedOptions {
    const first = this.#first;
    const agent = attempt.agent ?? first.agent;
    const isSameVendor = agent === first.agent;
    if (!isSameVendor && first.tools?.deny?.length && !attempt.tools) {
      throw new ReinsError(
        "invalid-option",
        `tools.deny names tools of ${first.agent}. Give the fallback ${agent} its own tools, so that it is no wider.`,
      );
    }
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
    };
    const options = withDefaults(this.#context, own, first.agent);
    return isSameVendor && movesEndpoint(attempt, first) ? withoutKeys(options, attempt) : options;
  }
}

function movesEndpoint({ baseUrl, env = {} }: AttemptOptions, first: ResolvedOptions): boolean {
  const isNewAddress = ([name, value]: [string, string | null]): boolean =>
    /^https?:\/\//i.test(value ?? "") && !/proxy/i.test(name) && value !== first.env?.[name];
  return (baseUrl !== undefined && baseUrl !== first.baseUrl) || Object.entries(env).some(isNewAddress);
}

/** A key belongs to its endpoint, so only those that the attempt names itself go to another. */
function withoutKeys(options: ResolvedOptions, attempt: AttemptOptions): ResolvedOptions {
  const secrets = Object.keys(options.env ?? {}).filter((name) => isSecretName(name) && !attempt.env?.[name]);
  const dropped = Object.fromEntries(secrets.map((name) => [name, null]));
  return { ...options, apiKey: attempt.apiKey, env: { ...options.env, ...dropped } };
}
