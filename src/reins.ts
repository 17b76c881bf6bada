import type { Reins, ReinsOptions } from "./api.ts";
import { BUILTIN_PLUGINS } from "./builtin-plugins.ts";
import { withDefaults } from "./config/defaults.ts";
import { acceptOptions, acceptRun, withAcceptedDefaults } from "./config/options.ts";
import { loadSetup } from "./config/setup.ts";
import { cliTransport } from "./connection/cli-transport.ts";
import { ConnectionPool } from "./connection/pool.ts";
import { describeLaunch } from "./launch/dry-run.ts";
import { couldWrite } from "./launch/posture.ts";
import { Budget } from "./run/budget.ts";
import { changeFiles } from "./run/change-files.ts";
import type { RunContext } from "./run/context.ts";
import { openHistory } from "./run/history.ts";
import { conversationFor, prepare, requireOpen } from "./run/prepare.ts";
import { createQueue } from "./run/queue.ts";
import { ActiveRun } from "./run/run.ts";
import { openSession } from "./run/session.ts";
import type { ContainedLaunch } from "./sandbox/containment.ts";
import { findSandbox } from "./sandbox/programs.ts";
import type { Config } from "./spec/schema.gen.ts";
import type { AgentOptions, Result, Run, RunOptions, StartSettings, UsageLimits } from "./types.ts";
import { Locks } from "./util/locks.ts";
import { mapValues, pickBy } from "./util/objects.ts";
import { isInside } from "./util/paths.ts";
import { settlesWithin } from "./util/timing.ts";
import { describeAgent, listModels } from "./vendor/agents.ts";
import { readLimits } from "./vendor/limits.ts";

const WARM_UP_MS = 60_000;
/** What `createReins` takes as a config file does. */
const SETTINGS = ["concurrency", "maxQueue", "budget", "pricing", "copies"];

/** Loads the specs and the config. Any run option given here is a default for every run. */
export async function createReins<Inputs = Record<string, unknown>>(given: ReinsOptions<Inputs> = {}): Promise<Reins> {
  const {
    config: configFile,
    trust,
    specs = [],
    plugins = [],
    agents: givenAgents = {},
    ...rest
  } = given as ReinsOptions;
  const defaults = acceptOptions(pickBy(rest, (_, name) => !SETTINGS.includes(name)));
  const agents = mapValues(givenAgents, (agent) => withAcceptedDefaults(agent));
  const own: Config = pickBy(rest, (value, name) => value !== undefined && SETTINGS.includes(name));
  for (const [id, { defaults: _, ...override }] of Object.entries(agents))
    if (Object.keys(override).length > 0) own.agents = { ...own.agents, [id]: override };
  const allSpecs = [...plugins.flatMap((plugin) => plugin.specs ?? []), ...specs];
  const { registry, config, configs } = await loadSetup({ config: configFile, trust, specs: allSpecs, own });

  const loaded = [cliTransport, ...plugins].map((plugin) => [plugin.name, async () => plugin] as const);
  const closing = new AbortController();
  const context: RunContext = {
    registry,
    config,
    levels: [...configs, { defaults, agents }],
    transports: new Map([...Object.entries(BUILTIN_PLUGINS), ...loaded]),
    secrets: new Set(),
    pool: new ConnectionPool(),
    queue: await createQueue(config),
    budget: new Budget(config),
    folders: new Locks((a, b) => isInside(a, b) || isInside(b, a)),
    active: new Set(),
    sessionCopies: new Set(),
    closed: closing.signal,
  };

  /** The spec and the full options of a call. */
  function resolve(call: Partial<RunOptions>) {
    requireOpen(context);
    const full = withDefaults(context, acceptOptions(call));
    return [registry.get(full.agent).spec, full] as const;
  }

  async function begin(call: RunOptions, settings: StartSettings): Promise<ActiveRun> {
    const run = new ActiveRun(context, acceptRun(call), settings);
    await run.admission;
    return run;
  }

  async function launchOf(call: Partial<RunOptions>, isDry: boolean): Promise<ContainedLaunch> {
    const [, full] = resolve(call);
    return prepare(context, full, await conversationFor(context, full), isDry);
  }

  async function usageLimits(agent?: string, call: AgentOptions = {}): Promise<UsageLimits | UsageLimits[]> {
    if (agent) return readLimits(...resolve({ ...call, agent }));
    const installed = (await reins.agents({ versions: false })).filter((each) => each.installed);
    return Promise.all(installed.map(({ id }) => readLimits(...resolve({ agent: id }))));
  }

  async function close(): Promise<void> {
    closing.abort();
    const runs = [...context.active];
    for (const run of runs) run.cancel();
    await Promise.allSettled(runs.map((run) => run.done()));
    await context.pool.close();
    for (const copy of context.sessionCopies) copy.close();
  }

  const reins: Reins = {
    config,
    start: (call, settings = {}) => begin(call as RunOptions, settings) as Promise<Run> as Promise<Run<never>>,
    run: async (call) => (await begin(call as RunOptions, { keepEvents: false })).done() as Promise<Result<never>>,
    async session(call = {}) {
      requireOpen(context);
      return openSession(context, call as AgentOptions);
    },
    async warm(call = {}) {
      const preparing = context.pool.warm(await launchOf(call, false));
      await settlesWithin(preparing, WARM_UP_MS);
    },
    async dryRun(call = {}) {
      const launch = await launchOf(call, true);
      return describeLaunch(launch, Boolean(launch.containment), registry.get(launch.options.agent).sources);
    },
    agents: ({ versions = true } = {}) =>
      Promise.all(
        registry.ids.map(async (agent) => {
          const hasSandbox = typeof (await findSandbox()) !== "string";
          const enabled = config.agents?.[agent]?.enabled !== false;
          const [, full] = resolve({ agent });
          const widened = couldWrite({ ...full, permission: "read-only" });
          return describeAgent(registry.get(agent), full, { enabled, versions, hasSandbox, widened });
        }),
      ),
    specs: () => registry.ids.map((id) => registry.get(id).spec),
    models: async (agent, { live = false, ...call } = {}) => listModels(...resolve({ ...call, agent }), live),
    usageLimits: usageLimits as Reins["usageLimits"],
    history: async ({ sessionRef, raw = true, ...call }) =>
      (await openHistory(context, resolve(call)[1])).read(sessionRef, raw),
    async *messages({ sessionRef, raw = true, ...call }) {
      yield* (await openHistory(context, resolve(call)[1])).stream(sessionRef, raw);
    },
    conversations: async ({ limit, ...call } = {}) =>
      (await openHistory(context, resolve(call)[1])).list("anywhere", limit),
    apply: (changes, settings) => changeFiles(context, changes, "apply", settings),
    revert: (changes, settings) => changeFiles(context, changes, "revert", settings),
    close,
    [Symbol.asyncDispose]: close,
  };
  return reins;
}
