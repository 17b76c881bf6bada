import { forAnotherVendor, withDefaults } from "../config/defaults.ts";
import { acceptOptions, acceptRun } from "../config/options.ts";
import { Conversation } from "../conversation/conversation.ts";
import { ReinsError } from "../errors.ts";
import type { AgentOptions, Result, Run, Session, StartSettings, SwitchOptions, TurnOptions } from "../types.ts";
import { type Fields, pickBy, withoutUndefined } from "../util/objects.ts";
import { ignore } from "../util/timing.ts";
import { listModels } from "../vendor/agents.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { RunContext } from "./context.ts";
import { Detour } from "./detour.ts";
import { Dialogue } from "./dialogue.ts";
import { requireOwnTools } from "./fallback.ts";
import { prepare } from "./prepare.ts";
import { ActiveRun } from "./run.ts";

const PER_TURN = [
  "prompt",
  "images",
  "schema",
  "signal",
  "timeoutMs",
  "idleTimeoutMs",
  "onEvent",
  "onStderr",
  "metadata",
];

/** Checks that an agent can take the session's turns, and pins where, so that a later turn never looks for the conversation elsewhere. */
async function pin(context: RunContext, dialogue: Dialogue, given: AgentOptions, hasHistory = false) {
  const full = withDefaults(context, given);
  const conversation = await dialogue.conversationFor(full, { isSession: true, hasHistory });
  const { transport, installation } = await prepare(context, full, conversation);
  const place = { agent: full.agent, cwd: installation.cwd, transport: transport.name };
  dialogue.hold(full.agent, conversation);
  const options: AgentOptions & { agent: string } = {
    ...given,
    ...place,
    resume: undefined,
    continue: false,
    fork: false,
  };
  return { conversation, options };
}

export async function openSession(context: RunContext, given: AgentOptions, isBranch = false): Promise<Session> {
  let dialogue = new Dialogue(context);
  let detour = new Detour();
  let { conversation, options } = await pin(context, dialogue, acceptOptions(given), isBranch);
  /** What each agent that it has left was given, for the way back. */
  const earlierOptions = new Map<string, AgentOptions>();
  const turns = new Set<ActiveRun>();
  let last: Promise<unknown> | undefined;
  let isClosed = false;
  let workspace: Workspace | undefined;
  const keep = (copy: Workspace): void => {
    workspace = copy;
    context.sessionCopies.add(copy);
  };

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
    acceptRun(turn);
    const fixed = Object.entries(turn).find(([name, value]) => value !== undefined && !PER_TURN.includes(name))?.[0];
    if (fixed)
      throw new ReinsError(
        "invalid-option",
        `${fixed} belongs to the session, not to a turn. A turn takes: ${PER_TURN.join(", ")}.`,
      );
    let run!: ActiveRun;
    inLine((after) => {
      run = new ActiveRun(context, turn, settings, {
        after,
        state: () => ({ options, dialogue, detour }),
        workspace: () => workspace,
        keep,
      });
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
    await conversation.close();
    if (workspace && context.sessionCopies.delete(workspace)) workspace.close();
  }

  async function switchTo(asked: SwitchOptions): Promise<void> {
    const next = acceptOptions(asked);
    const fixed = ["cwd", "workspace", "baseChanges", "resume", "continue", "fork"].find(
      (name) => (next as Fields)[name] !== undefined,
    );
    if (fixed)
      throw new ReinsError("invalid-option", `${fixed} belongs to the session, and stays as it is when it switches.`);
    const { registry } = context;
    const [from, to] = [registry.get(options.agent).spec, registry.get(next.agent).spec];
    const earlier = to === from ? options : earlierOptions.get(to.id);
    requireOwnTools(withDefaults(context, options), to.id, { ...earlier, ...next });
    const shared = to === from ? options : forAnotherVendor(options, from, to);
    const own = pickBy(earlier ?? {}, (_, name) => !(name in shared) || name === "env" || name === "home");
    const pinned = await pin(context, dialogue, { ...shared, ...own, ...withoutUndefined(next) });
    if (to !== from) await dialogue.putAside(from.id);
    earlierOptions.set(from.id, options);
    ({ conversation, options } = pinned);
    detour = new Detour();
  }

  return {
    get agent() {
      return options.agent;
    },
    switchTo: (next) => afterEarlier(() => switchTo(next)),
    get sessionRef() {
      return conversation.sessionRef;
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
        await conversation.close(true);
        conversation = new Conversation(context.pool, { isSession: true });
        dialogue = new Dialogue(context);
        dialogue.hold(options.agent, conversation);
      }),
    setModel: (model, effort = "default") =>
      afterEarlier(async () => {
        acceptOptions({ model, effort });
        await prepare(context, withDefaults(context, { ...options, model, effort }), conversation);
        options = { ...options, model, effort };
      }),
    models: () => listModels(context.registry.get(options.agent).spec, withDefaults(context, options), false),
    fork: () =>
      afterEarlier(async () => {
        if (options.persist === false)
          throw new ReinsError(
            "unsupported-option",
            "A conversation that is not stored (persist: false) cannot be forked.",
          );
        if (workspace)
          throw new ReinsError(
            "unsupported-option",
            "A session that works on a copy cannot be forked, since its files would not branch with it.",
          );
        const resume = conversation.resumes;
        if (resume) await context.pool.settled(resume);
        return openSession(context, { ...options, resume, fork: Boolean(resume) }, conversation.hasHistory);
      }),
    close,
    [Symbol.asyncDispose]: close,
  };
}
