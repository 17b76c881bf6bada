// The table of tools that the servers share.
import { z } from "zod";
import type { Result, Run } from "../../types.ts";
import { ignore } from "../../util/timing.ts";
import { changeFiles, keepChanges } from "../cli/changes.ts";
import { callbacksFor, remoteCallbacks } from "./callbacks.ts";
import { CallError, parseParams } from "./errors.ts";
import { name, type RemoteRunOptions, remoteRunOptions, remoteSessionOptions, remoteTurnOptions } from "./options.ts";
import { findSession, sessions } from "./sessions.ts";
import { type CallContext, defineTool } from "./tool.ts";

/** A larger number would come back rounded. */
export const callId = z.union([name, z.number().min(Number.MIN_SAFE_INTEGER).max(Number.MAX_SAFE_INTEGER)]);

async function startRun(
  { approvals, questions, functions, ...remote }: RemoteRunOptions & z.output<typeof remoteCallbacks>,
  context: CallContext,
): Promise<Run> {
  const { reins, policy, signal, onEvent, pace, ask } = context;
  return reins.start(
    {
      ...(await policy.admit(remote)),
      ...callbacksFor({ approvals, questions, functions }, policy, ask),
      signal,
      onEvent,
    },
    { keepEvents: false, pace },
  );
}

async function startTurn(id: string, remote: RemoteRunOptions, context: CallContext): Promise<Run> {
  const { policy, signal, onEvent, pace } = context;
  const fixed = Object.keys(remote).find((key) => !(key in remoteTurnOptions.shape));
  if (fixed) throw new CallError("invalid_params", `A turn of a session cannot set "${fixed}".`);
  const { images, ...turn } = parseParams(remoteTurnOptions, remote);
  const open = findSession(context, id);
  // The folder may have been swapped for a link since the session was opened.
  policy.resolve(open.cwd);
  const started = await open.session.start(
    { ...turn, images: policy.images(images), signal, onEvent },
    { keepEvents: false, pace },
  );
  open.askers.push(context.ask);
  void started.done().then(() => open.askers.splice(open.askers.indexOf(context.ask), 1));
  open.turns = Promise.all([open.turns, started.done()]).then(ignore);
  return started;
}

const run = defineTool({
  description: "Runs a prompt on an agent, sending its events as they come. The output is the Result.",
  category: "run",
  parameters: remoteRunOptions.extend({
    ...remoteCallbacks.shape,
    session: name.optional().describe("Makes this the next turn of an open session."),
  }),
  async call({ session, ...remote }, context): Promise<Result> {
    const started = await context.inOrder(() =>
      session === undefined ? startRun(remote, context) : startTurn(session, remote, context),
    );
    const result = await started.done();
    if (result.sessionRef) context.policy.remember(result.agent, result.sessionRef);
    if (result.changes) context.policy.rememberChanges(result.changes);
    if (context.savesChanges) await keepChanges(result, remote.prompt);
    return result;
  },
});

const changes = defineTool({
  description: "Applies what a run changed on a copy to the checkout, or reverts what it changed. All or nothing.",
  category: "edit",
  parameters: z.strictObject({
    action: z.enum(["apply", "revert"]),
    id: name.describe("The id of a Result's changes."),
  }),
  async call({ action, id }, { reins, policy, signal }) {
    const found = policy.changesWith(id);
    await changeFiles(reins, found, action, { signal });
    return { id, files: found.files };
  },
});

const cancel = defineTool({
  description: "Cancels a call that is under way. A run then ends with the status `cancelled`.",
  parameters: z.strictObject({ id: callId.describe("The id of that call.") }),
  call: ({ id }, context) => ({ cancelled: context.cancel(id) }),
});

const agents = defineTool({
  description: "Lists the agents: whether each is installed, and its postures, efforts and options.",
  category: "catalog",
  parameters: z.strictObject({ versions: z.boolean().optional().describe("False is quicker: it runs no vendor.") }),
  call: (params, { reins }) => reins.agents(params),
});

const models = defineTool({
  description: "Lists an agent's models.",
  category: "catalog",
  parameters: z.strictObject({ agent: name.describe("The id of an agent.") }),
  call: ({ agent }, { reins }) => reins.models(agent),
});

const usage = defineTool({
  description: "Lists how much of each plan's limits is used. Sends no prompt.",
  category: "catalog",
  parameters: z.strictObject({ agent: name.optional().describe("Default: every installed agent.") }),
  call: async ({ agent }, { reins }) => (agent ? [await reins.usageLimits(agent)] : reins.usageLimits()),
});

const history = defineTool({
  description: "Lists the stored conversations of a folder, newest first, or gives the messages of one.",
  category: "history",
  parameters: remoteSessionOptions.pick({ agent: true, cwd: true }).extend({
    sessionRef: name.optional().describe("The conversation to read."),
    raw: z.boolean().optional().describe("True adds the vendor's own records to each message."),
    limit: z.int().positive().optional().describe("The most conversations to list."),
  }),
  async call({ agent, cwd, sessionRef, raw = false, limit }, { reins, policy, collect }) {
    const place = { agent: policy.agentOr(agent), cwd: policy.resolve(cwd) };
    if (!sessionRef) return reins.conversations({ ...place, limit });
    await policy.requireConversation(place, sessionRef);
    const asked = { ...place, sessionRef, raw };
    return collect ? collect(reins.messages(asked)) : reins.history(asked);
  },
});

export const TOOLS = { run, changes, cancel, sessions, agents, models, usage, history };
