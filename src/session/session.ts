import { listModels } from "../catalog/agents.ts";
import { ReinsError } from "../errors.ts";
import { withDefaults } from "../plan/defaults.ts";
import { checkOptions, checkRun } from "../plan/options.ts";
import { makePlan } from "../plan/plan.ts";
import type { RunContext } from "../run/context.ts";
import { ActiveRun } from "../run/run.ts";
import { Thread } from "../seat/thread.ts";
import type { AgentOptions, Result, Run, Session, StartSettings, TurnOptions } from "../types.ts";
import { ignore } from "../util/timing.ts";

const PER_TURN = ["prompt", "images", "schema", "signal", "timeoutMs", "idleTimeoutMs", "onEvent", "onStderr"];

export async function openSession(context: RunContext, given: AgentOptions, isBranch = false): Promise<Session> {
  checkOptions(given);
  const planFor = (options: AgentOptions) =>
    makePlan(context, withDefaults(context, options), { isSession: true, isFollowUp: isBranch });
  const full = withDefaults(context, given);
  const resume = full.resume ?? (full.continue ? await context.newest(full) : undefined);
  const { transport, site } = await planFor({ ...given, resume });
  // Pinned, so that a later turn never looks for the conversation somewhere else.
  let options: AgentOptions = {
    ...given,
    agent: site.spec.id,
    cwd: site.cwd,
    transport: transport.name,
    resume: undefined,
    continue: false,
    fork: false,
  };
  const thread = new Thread(context.seats, { resume, fork: full.fork }, true);
  thread.hasHistory = isBranch;
  const turns = new Set<ActiveRun>();
  let last: Promise<unknown> | undefined;
  let isClosed = false;

  /** Puts work in line behind all that was asked of the session before. */
  function inLine<T>(work: (after: Promise<unknown> | undefined) => Promise<T>): Promise<T> {
    if (isClosed) throw new ReinsError("invalid-option", "The session is closed.");
    const earlier = last;
    const working = work(earlier);
    const mine: Promise<unknown> = Promise.all([earlier, working.catch(ignore)]).then(() => {
      if (last === mine) last = undefined;
    });
    last = mine;
    return working;
  }
  const afterEarlier = async <T>(work: () => Promise<T>): Promise<T> =>
    inLine(async (after) => Promise.resolve(after).then(work));

  async function begin(turn: TurnOptions, settings: StartSettings): Promise<ActiveRun> {
    checkRun(turn);
    const fixed = Object.entries(turn).find(([name, value]) => value !== undefined && !PER_TURN.includes(name))?.[0];
    if (fixed)
      throw new ReinsError(
        "invalid-option",
        `${fixed} belongs to the session, not to a turn. A turn takes: ${PER_TURN.join(", ")}.`,
      );
    let run!: ActiveRun;
    inLine((after) => {
      run = new ActiveRun(context, turn, settings, { thread, after, options: () => options });
      turns.add(run);
      return run.done().finally(() => turns.delete(run));
    }).catch(ignore);
    await run.admission;
    return run;
  }

  async function close(): Promise<void> {
    isClosed = true;
    for (const turn of turns) turn.cancel();
    await last;
    await thread.leave();
  }

  return {
    get sessionRef() {
      return thread.forks ? undefined : thread.ref;
    },
    start: (turn, settings = {}) => begin(turn, settings) as Promise<Run> as Promise<Run<never>>,
    run: async (turn) => (await begin(turn, { keepEvents: false })).done() as Promise<Result<never>>,
    async steer(text) {
      const [running] = turns;
      if (!running) throw new ReinsError("invalid-option", "No turn is running, so there is nothing to steer.");
      await running.steer(text);
    },
    reset: () =>
      afterEarlier(async () => {
        const { seat } = thread;
        if (seat) void context.seats.keepProcess(await planFor(options), seat.link);
        await thread.leave();
        [thread.ref, thread.forks, thread.hasHistory] = [undefined, false, false];
      }),
    setModel: (model, effort = "default") =>
      afterEarlier(async () => {
        checkOptions({ model, effort });
        await planFor({ ...options, model, effort });
        options = { ...options, model, effort };
      }),
    models: () => listModels(site.spec, withDefaults(context, options), false),
    fork: () =>
      afterEarlier(async () => {
        if (options.persist === false)
          throw new ReinsError(
            "unsupported-option",
            "A conversation that is not stored (persist: false) cannot be forked.",
          );
        if (thread.ref) await context.seats.settled(thread.ref);
        return openSession(context, { ...options, resume: thread.ref, fork: Boolean(thread.ref) }, thread.hasHistory);
      }),
    close,
    [Symbol.asyncDispose]: close,
  };
}
