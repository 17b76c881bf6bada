// The page's API. What it may do is the shared policy's to say, and what it lists comes from the shared tools.
import { randomUUID } from "node:crypto";
import { type Context, Hono } from "hono";
import { z } from "zod";
import type { AgentInfo, HistoryMessage, UsageLimits } from "../../types.ts";
import { withoutUndefined } from "../../util/objects.ts";
import type { Flags } from "../cli/flags.ts";
import { CallError, parseParams } from "../server/errors.ts";
import { name, remoteSessionOptions, remoteTurnOptions } from "../server/options.ts";
import { Toolbox } from "../server/toolbox.ts";
import { Chat } from "./chat.ts";
import { diffsOfChanges } from "./diffs.ts";
import { exampleScript } from "./examples.ts";
import { CHANGE_ACTIONS, EXAMPLES, MAX_COMPARED, type Settings, type Setup, type TurnStart } from "./protocol.ts";
import { replay } from "./replay.ts";
import { Review } from "./review.ts";
import { codeOf, type Place } from "./snippets.ts";
import type { Backend } from "./thread.ts";
import type { Threads } from "./threads.ts";

/** How the operator has started the server. */
export interface Launching extends Pick<Setup, "defaults" | "check">, Pick<Place, "project"> {
  flags: Flags;
}

const LISTED_CONVERSATIONS = 100;
// Well inside the time after which a tunnel or a browser gives up on a silent request.
const POLL_MS = 25_000;

const lane = remoteSessionOptions.pick({ model: true, effort: true }).extend({ agent: name });
const message = remoteTurnOptions.pick({ prompt: true }).extend({ example: z.enum(EXAMPLES).optional() });
const chatting = message.extend({
  thread: name.optional(),
  settings: lane.extend({
    permission: remoteSessionOptions.shape.permission.unwrap().default("read-only"),
    workspace: remoteSessionOptions.shape.workspace,
  }),
});
const comparing = message.extend({
  lanes: z.array(lane).min(1).max(MAX_COMPARED),
  permission: z.enum(["read-only", "edit"]).default("read-only"),
});
const resuming = z.strictObject({ agent: name, sessionRef: name });
const answering = z.strictObject({ key: name, approved: z.boolean().optional(), text: z.string().optional() });
const changing = z.strictObject({ action: z.enum(CHANGE_ACTIONS) });
const reading = z.object({ from: z.coerce.number().int().nonnegative().default(0) });

async function bodyOf<Schema extends z.ZodObject>(c: Context, schema: Schema): Promise<z.output<Schema>> {
  const body = await c.req.json().catch(() => {
    throw new CallError("invalid_params", "The request's body is not JSON.");
  });
  return parseParams(schema, body);
}

export function routes(backend: Backend, threads: Threads, { defaults, check, flags, project }: Launching): Hono {
  const { reins, policy, scripted } = backend;
  const { root } = policy;
  const toolbox = new Toolbox(reins, policy);
  const review = new Review(backend, () => threads.list());
  const locked = (["edit", "full"] as const).filter((posture) => !policy.allows(posture));
  const hidesCatalog = !policy.allows("catalog");
  const setup: Setup = {
    id: randomUUID(),
    root,
    scripted,
    defaults,
    check,
    locked,
    hidesCatalog,
    mayApprove: policy.allows("approve"),
  };
  const call = <Output extends object>(tool: string, params: object): Promise<Output> =>
    toolbox.call(tool, params, { id: randomUUID() }) as Promise<Output>;

  function turnOf({ prompt, example }: z.output<typeof message>, given: Settings): TurnStart {
    if (example && !scripted) throw new CallError("invalid_params", "The examples need reins ui --scripted.");
    const settings = withoutUndefined({
      ...given,
      workspace: given.workspace === "copy" ? given.workspace : undefined,
    });
    const spec = reins.specs().find(({ id }) => id === given.agent);
    return { prompt, example, script: example && exampleScript(example, root, spec), settings, flags };
  }

  /** Without the catalog the page still needs agents to offer, and a run would tell which are installed. */
  async function agents(): Promise<AgentInfo[]> {
    const all = await reins.agents({ versions: false });
    const bare = { path: undefined, version: undefined, install: undefined, sources: [] };
    return hidesCatalog ? all.filter(({ installed }) => installed).map((agent) => ({ ...agent, ...bare })) : all;
  }

  return new Hono()
    .get("/setup", (c) => c.json(setup))
    .get("/agents", async (c) => c.json(await agents()))
    .get("/agents/:agent/models", async (c) => c.json(await call("models", c.req.param())))
    .get("/agents/:agent/usage", async (c) => c.json((await call<UsageLimits[]>("usage", c.req.param()))[0]))
    .get("/agents/:agent/conversations", async (c) =>
      c.json(await call("history", { ...c.req.param(), limit: LISTED_CONVERSATIONS })),
    )
    .post("/chat", async (c) => {
      const { thread: id, settings, ...said } = await bodyOf(c, chatting);
      const chat = id ? threads.find(id) : threads.newChat();
      if (!(chat instanceof Chat)) throw new CallError("invalid_params", "A comparison has only one prompt.");
      await chat.send(turnOf(said, { workspace: defaults.workspace, ...settings }));
      return c.json(threads.keep(chat));
    })
    .post("/compare", async (c) => {
      const { lanes, permission, ...said } = await bodyOf(c, comparing);
      const widened = (await agents()).flatMap((agent) => (agent.widened ? agent.id : []));
      const turns = lanes.map((lane) => {
        const couldWrite = permission === "edit" || widened.includes(lane.agent);
        return turnOf(said, { ...lane, permission, workspace: couldWrite ? "copy" : "in-place" });
      });
      const comparison = threads.newComparison();
      await comparison.begin(turns);
      return c.json(threads.keep(comparison));
    })
    .post("/resume", async (c) => {
      const { agent, sessionRef } = await bodyOf(c, resuming);
      const messages = await call<HistoryMessage[]>("history", { agent, sessionRef });
      const known = threads.list().find(({ sessionRefs }) => sessionRefs.includes(sessionRef));
      if (known) return c.json(known);
      if (messages.length === 0) throw new CallError("invalid_params", "That conversation holds no message.");
      const chat = threads.newChat();
      const turns = replay(messages, { agent, permission: "read-only" }, sessionRef, root);
      chat.log.addAll(turns.flatMap((steps, turn) => steps.map((step) => ({ ...step, turn }))));
      return c.json(threads.keep(chat));
    })
    .get("/threads", (c) => c.json(threads.list()))
    .get("/threads/:id", async (c) => {
      const { from } = parseParams(reading, c.req.query());
      return c.json(await threads.find(c.req.param("id")).read(from, AbortSignal.timeout(POLL_MS)));
    })
    .get("/threads/:id/code/:turn", (c) => {
      const { turns, summary } = threads.find(c.req.param("id")).log;
      const at = Number(c.req.param("turn"));
      const turn = turns[at];
      if (!turn) throw new CallError("invalid_params", "The conversation has no such turn.");
      return c.json(
        codeOf({ flags, ...turn }, summary.kind === "chat" ? turns.slice(0, at) : undefined, { root, project }),
      );
    })
    .post("/threads/:id/answer", async (c) => {
      const { key, ...answer } = await bodyOf(c, answering);
      threads.find(c.req.param("id")).answer(key, answer);
      return c.json({});
    })
    .post("/threads/:id/stop", (c) => {
      void threads.find(c.req.param("id")).stop();
      return c.json({});
    })
    .get("/changes", (c) => c.json(review.pending()))
    .get("/changes/:id", (c) => c.json(review.describe(review.find(c.req.param("id")))))
    .get("/changes/:id/diffs", (c) => c.json(diffsOfChanges(review.find(c.req.param("id")).changes)))
    .post("/changes/:id", async (c) => {
      await review.act(c.req.param("id"), (await bodyOf(c, changing)).action);
      return c.json({});
    });
}
