import { randomUUID } from "node:crypto";
import { z } from "zod";
import { callbacksFor, remoteCallbacks } from "./callbacks.ts";
import { CallError, parseParams } from "./errors.ts";
import { name, remoteSessionOptions } from "./options.ts";
import { type CallContext, type Caller, defineTool, type OpenSession } from "./tool.ts";

const action = z.enum(["list", "open", "set_model", "switch_to", "steer", "reset", "close"]).default("list");
const named = z.strictObject({ action, session: name });
const opening = remoteSessionOptions.extend({ ...remoteCallbacks.shape, action, session: name.optional() });
const switching = named.extend({ agent: name, ...remoteSessionOptions.pick({ model: true, effort: true }).shape });
const settingModel = named.extend({ model: name, effort: remoteSessionOptions.shape.effort });
const steering = named.extend({ text: z.string().min(1) });

export function findSession({ sessions }: CallContext, id: string): OpenSession {
  const open = sessions.get(id);
  if (open) return open;
  throw new CallError("invalid_params", `No session "${id}" is open. Open it with the sessions tool.`);
}

const describe = (id: string, { session, turns: _, askers: __, ...facts }: OpenSession): object => ({
  session: id,
  ...facts,
  agent: session.agent,
  sessionRef: session.sessionRef,
});

async function open(params: unknown, context: CallContext): Promise<object> {
  const { reins, policy, sessions } = context;
  const {
    action: _,
    session: id = randomUUID(),
    approvals,
    questions,
    functions,
    ...remote
  } = parseParams(opening, params);
  if (sessions.has(id)) throw new CallError("invalid_params", `A session "${id}" is open already.`);
  const options = await policy.admit(remote);
  const askers: OpenSession["askers"] = [];
  const ask: Caller["ask"] = context.ask && (async (...asked) => askers[0]?.(...asked));
  const session = await reins.session({
    ...options,
    ...callbacksFor({ approvals, questions, functions }, policy, ask),
  });
  const opened = { session, askers, cwd: options.cwd, permission: options.permission };
  sessions.set(id, opened);
  return describe(id, opened);
}

async function change(params: z.output<typeof named>, context: CallContext): Promise<void> {
  const { session, turns } = findSession(context, params.session);
  if (params.action === "steer") return session.steer(parseParams(steering, params).text);
  if (params.action === "set_model") {
    const { model, effort } = parseParams(settingModel, params);
    return session.setModel(model, effort);
  }
  if (params.action === "switch_to") {
    const { agent, model, effort } = parseParams(switching, params);
    return session.switchTo({ agent, model, effort });
  }
  if (parseParams(named, params).action === "reset") return session.reset();
  context.sessions.delete(params.session);
  // Closing cancels the turns, and a caller who sends its turns and `close` in one go wants their answers.
  await turns;
  return session.close();
}

export const sessions = defineTool({
  description:
    "Keeps conversations whose turns run in order: `list`, `open` (with any options below), `set_model` (model, " +
    "effort), `switch_to` (agent, model, effort), `steer` (text), `reset` or `close`. A turn is a `run` that names the session.",
  category: "run",
  parameters: opening.extend({
    session: name.optional().describe("The session's name. `open` makes one up if you give none."),
    text: z.string().optional().describe("With `steer`: what to add to the running turn."),
  }),
  async call(params, context) {
    if (params.action === "open") return context.inOrder(() => open(params, context));
    if (params.action === "list") {
      return context.inOrder(async () => [...context.sessions].map(([id, opened]) => describe(id, opened)));
    }
    const { session } = parseParams(named.loose(), params);
    // Wrapped, so that a change which waits for its session's turn does not hold up other calls.
    const { changed } = await context.inOrder(async () => ({ changed: change({ ...params, session }, context) }));
    await changed;
    return { session };
  },
});
