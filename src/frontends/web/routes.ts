// The page's API. What it may do is the shared policy's to say, and what it lists comes from the shared tools.
import { randomUUID } from "node:crypto";
import { type Context, Hono } from "hono";
import { z } from "zod";
import type { HistoryMessage, UsageLimits } from "../../types.ts";
import { CallError, parseParams } from "../server/errors.ts";
import { name, remoteSessionOptions, remoteTurnOptions } from "../server/options.ts";
import { Toolbox } from "../server/toolbox.ts";
import { type Backend, Chat } from "./chat.ts";
import { exampleScript } from "./examples.ts";
import { OpenChat } from "./open-chat.ts";
import { OpenChats } from "./open-chats.ts";
import { EXAMPLES, type Example, MAX_COMPARED, type Settings, type Setup, type TurnStart } from "./protocol.ts";
import { replay } from "./replay.ts";

const LISTED_CONVERSATIONS = 100;
// Well inside the time after which a tunnel or a browser gives up on a silent request.
const POLL_MS = 25_000;

const lane = remoteSessionOptions.pick({ model: true, effort: true }).extend({ agent: name });
const message = remoteTurnOptions.pick({ prompt: true }).extend({ example: z.enum(EXAMPLES).optional() });
const chatting = message.extend({
  thread: name.optional(),
  settings: lane.extend({ permission: remoteSessionOptions.shape.permission.unwrap().default("read-only") }),
});
const comparing = message.extend({ lanes: z.array(lane).min(1).max(MAX_COMPARED) });
const resuming = z.strictObject({ agent: name, sessionRef: name });
const answering = z.strictObject({ key: name, approved: z.boolean() });
const reading = z.object({ from: z.coerce.number().int().nonnegative().default(0) });

async function bodyOf<Schema extends z.ZodObject>(c: Context, schema: Schema): Promise<z.output<Schema>> {
  const body = await c.req.json().catch(() => {
    throw new CallError("invalid_params", "The request's body is not JSON.");
  });
  return parseParams(schema, body);
}

export function routes(backend: Backend, flags: Pick<Setup, "defaults" | "carried">): Hono {
  const { reins, policy, scripted } = backend;
  const toolbox = new Toolbox(reins, policy);
  const threads = new OpenChats();
  const locked = (["edit", "full"] as const).filter((posture) => !policy.allows(posture));
  const setup: Setup = { id: randomUUID(), root: policy.root, scripted, locked, ...flags };
  const call = <Output extends object>(tool: string, params: object, hooks?: object): Promise<Output> =>
    toolbox.call(tool, params, { id: randomUUID(), ...hooks }) as Promise<Output>;

  function turnOf(prompt: string, example: Example | undefined, settings: Settings): TurnStart {
    if (!example) return { prompt, settings };
    if (!scripted) throw new CallError("invalid_params", "The examples need reins ui --scripted.");
    const spec = reins.specs().find(({ id }) => id === settings.agent);
    return { prompt, settings, script: spec && exampleScript(example, spec, policy.root) };
  }

  return new Hono()
    .get("/setup", (c) => c.json(setup))
    .get("/agents", async (c) => c.json(await call("agents", { versions: false })))
    .get("/agents/:agent/models", async (c) => c.json(await call("models", c.req.param())))
    .get("/agents/:agent/usage", async (c) => c.json((await call<UsageLimits[]>("usage", c.req.param()))[0]))
    .get("/agents/:agent/conversations", async (c) =>
      c.json(await call("history", { ...c.req.param(), limit: LISTED_CONVERSATIONS })),
    )
    .post("/chat", async (c) => {
      const { thread: id, prompt, example, settings } = await bodyOf(c, chatting);
      const chat = id ? threads.find(id) : new Chat(backend, settings.agent);
      if (!(chat instanceof Chat)) throw new CallError("invalid_params", "A comparison has only one prompt.");
      await chat.send(turnOf(prompt, example, settings));
      return c.json(threads.keep(chat));
    })
    .post("/compare", async (c) => {
      const { prompt, example, lanes } = await bodyOf(c, comparing);
      policy.require("run");
      const turns = lanes.map((lane) => turnOf(prompt, example, { ...lane, permission: "read-only" }));
      const thread = new OpenChat("compare");
      for (const turn of turns) {
        // With a fallback, one agent's column could hold another's answer.
        const params = { ...turn.settings, prompt: prompt + (turn.script ?? ""), fallback: [] };
        thread.runTurn(turn, (hooks) => call("run", params, hooks));
      }
      return c.json(threads.keep(thread));
    })
    .post("/resume", async (c) => {
      const { agent, sessionRef } = await bodyOf(c, resuming);
      const messages = await call<HistoryMessage[]>("history", { agent, sessionRef });
      const open = threads.list().find((info) => info.sessionRef === sessionRef);
      if (open) return c.json(open);
      if (messages.length === 0) throw new CallError("invalid_params", "That conversation holds no message.");
      const chat = new Chat(backend, agent, sessionRef);
      for (const step of replay(messages, { agent, permission: "read-only" })) chat.add(step);
      return c.json(threads.keep(chat));
    })
    .get("/threads", (c) => c.json(threads.list()))
    .get("/threads/:id", async (c) => {
      const { from } = parseParams(reading, c.req.query());
      return c.json(await threads.find(c.req.param("id")).read(from, AbortSignal.timeout(POLL_MS)));
    })
    .post("/threads/:id/answer", async (c) => {
      const { key, approved } = await bodyOf(c, answering);
      threads.find(c.req.param("id")).answer(key, approved);
      return c.json({});
    })
    .post("/threads/:id/stop", (c) => {
      threads.find(c.req.param("id")).stop();
      return c.json({});
    });
}
