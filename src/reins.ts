import type { Reins, ReinsOptions } from "./api.ts";
import { BUILTIN_PLUGINS } from "./builtin-plugins.ts";
import { describeAgent, listModels } from "./catalog/agents.ts";
import { readLimits } from "./catalog/limits.ts";
import { ReinsError } from "./errors.ts";
import { secretsOf, surroundings } from "./launch/site.ts";
import { withDefaults } from "./plan/defaults.ts";
import { describePlan } from "./plan/dry-run.ts";
import { checkOptions, checkRun } from "./plan/options.ts";
import { makePlan, type Plan } from "./plan/plan.ts";
import { Budget } from "./run/budget.ts";
import { cliTransport } from "./run/cli-transport.ts";
import type { RunContext } from "./run/context.ts";
import { createPool } from "./run/pool.ts";
import { ActiveRun } from "./run/run.ts";
import { Seats } from "./seat/seats.ts";
import { openSession } from "./session/session.ts";
import { loadSetup } from "./spec/setup.ts";
import { Redactor } from "./stream/secrets.ts";
import type { Transport } from "./transport.ts";
import type { AgentOptions, Result, Run, RunOptions, StartSettings, UsageLimits } from "./types.ts";
import { withoutUndefined } from "./util/objects.ts";
import { settlesWithin } from "./util/timing.ts";

const WARM_UP_MS = 60_000;

/** Loads the specs and the config. Any run option given here is a default for every run. */
export async function createReins(options: ReinsOptions = {}): Promise<Reins> {
  const {
    config: configFile,
    trust,
    specs = [],
    agents = {},
    plugins = [],
    concurrency,
    maxQueue,
    budget,
    pricing,
    ...defaults
  } = options;
  for (const each of [defaults, ...Object.values(agents).map((agent) => agent.defaults ?? {})]) checkOptions(each);
  const overrides = Object.entries(agents).flatMap(([id, { defaults: _, ...rest }]) =>
    Object.keys(rest).length > 0 ? [[id, rest]] : [],
  );
  const own = withoutUndefined({
    concurrency,
    maxQueue,
    budget,
    pricing,
    agents: overrides.length > 0 ? Object.fromEntries(overrides) : undefined,
  });
  const allSpecs = [...plugins.flatMap((plugin) => plugin.specs ?? []), ...specs];
  const { registry, config, configs } = await loadSetup({ config: configFile, trust, specs: allSpecs, own });

  const loaded = [cliTransport, ...plugins].map((plugin): [string, () => Promise<Transport>] => [
    plugin.name,
    async () => plugin,
  ]);
  const context: RunContext = {
    registry,
    config,
    levels: [...configs, { defaults, agents }],
    transports: new Map([...Object.entries(BUILTIN_PLUGINS), ...loaded]),
    secrets: new Set(),
    seats: new Seats(),
    pool: await createPool(config),
    budget: new Budget(config),
    active: new Set(),
    requireOpen() {
      if (isClosed) throw new ReinsError("invalid-option", "This Reins instance is closed.");
    },
    async newest(call) {
      const [newest] = await reins.conversations({ ...call, limit: 1 });
      if (newest) return newest.sessionRef;
      throw new ReinsError(
        "invalid-option",
        `${call.agent} has no stored conversation in ${call.cwd ?? process.cwd()} to continue.`,
      );
    },
  };
  let isClosed = false;

  /** The spec and the full options of a call. */
  function resolve<T extends AgentOptions>(call: T) {
    context.requireOpen();
    checkOptions(call);
    const full = withDefaults(context, call);
    return [registry.get(full.agent).spec, full] as const;
  }

  async function begin(call: RunOptions, settings: StartSettings): Promise<ActiveRun> {
    checkRun(call);
    const run = new ActiveRun(context, call, settings);
    await run.admission;
    return run;
  }

  async function plan(call: Partial<RunOptions>, isDry: boolean): Promise<Plan> {
    const [, full] = resolve(call);
    const resume = full.resume ?? (full.continue ? await context.newest(full) : undefined);
    return makePlan(context, { ...full, resume }, { isDry, budgetUsd: context.budget.usdLeft });
  }

  async function usageLimits(agent?: string, call: AgentOptions = {}): Promise<UsageLimits | UsageLimits[]> {
    if (agent) return readLimits(...resolve({ ...call, agent }));
    const installed = (await reins.agents({ versions: false })).filter((each) => each.installed);
    return Promise.all(installed.map(({ id }) => readLimits(...resolve({ agent: id }))));
  }

  async function stored(call: AgentOptions) {
    const [spec, full] = resolve(call);
    await context.seats.settled();
    // A run under `full` had the whole environment.
    const site = await surroundings(spec, { ...full, inheritEnv: true });
    const redactor = new Redactor([...context.secrets, ...secretsOf(site, full)]);
    return { ...(await import("./history/index.ts")), spec, full, redactor };
  }

  async function close(): Promise<void> {
    isClosed = true;
    const runs = [...context.active];
    for (const run of runs) run.cancel();
    await Promise.allSettled(runs.map((run) => run.done()));
    await context.seats.close();
  }

  const reins: Reins = {
    config,
    start: (call, settings = {}) => begin(call, settings) as Promise<Run> as Promise<Run<never>>,
    run: async (call) => (await begin(call, { keepEvents: false })).done() as Promise<Result<never>>,
    async session(call = {}) {
      context.requireOpen();
      return openSession(context, call);
    },
    async warm(call = {}) {
      const preparing = context.seats.prepare(await plan(call, false));
      await settlesWithin(preparing, WARM_UP_MS);
    },
    async dryRun(call = {}) {
      const planned = await plan(call, true);
      return describePlan(planned, registry.get(planned.site.spec.id).sources);
    },
    agents: ({ versions = true } = {}) =>
      Promise.all(
        registry.ids.map((agent) => {
          const enabled = config.agents?.[agent]?.enabled !== false;
          return describeAgent(registry.get(agent), resolve({ agent })[1], { enabled, versions });
        }),
      ),
    specs: () => registry.ids.map((id) => registry.get(id).spec),
    models: async (agent, { live = false, ...call } = {}) => listModels(...resolve({ ...call, agent }), live),
    usageLimits: usageLimits as Reins["usageLimits"],
    async history({ sessionRef, ...call }) {
      const { readHistory, spec, full, redactor } = await stored(call);
      return redactor.redact(await readHistory(spec, full, sessionRef));
    },
    async conversations({ limit, ...call } = {}) {
      const { listConversations, spec, full, redactor } = await stored(call);
      return listConversations(spec, full, redactor, limit);
    },
    close,
    [Symbol.asyncDispose]: close,
  };
  return reins;
}
