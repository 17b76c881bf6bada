import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json as readJson } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { AgentSpec } from "../spec/schema.gen.ts";
import { jsonEscape } from "../util/text.ts";
import { breaksOff, DIALECTS } from "./dialects.ts";
import { replier } from "./replies.ts";
import type { Script } from "./script.ts";

export interface ModelRequest {
  /** `performance.now()` at its arrival. */
  at: number;
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: Record<string, unknown>;
}

export interface ScriptedModelOptions {
  port?: number;
  onRequest?: (request: ModelRequest) => void;
  /** What the model does when the conversation holds no script. */
  script?: Script;
  /** How many of the newest requests to keep in `requests`. Default: 1,000. */
  keep?: number;
  /** Specs of your own, whose `verify` calls make a script's `steps` work on their vendors. */
  specs?: AgentSpec[];
}

export interface ScriptedModel extends AsyncDisposable {
  /** Pass it as `baseUrl`. */
  url: string;
  /** The requests for a reply, oldest first. */
  requests: ModelRequest[];
  close(): Promise<void>;
}

/** Lets a vendor read what was sent before its connection goes. */
const DROP_AFTER_MS = 200;

/** Starts a model on loopback that speaks the APIs of the real ones, so that vendor CLIs run with no account. */
export async function startModel(options: ScriptedModelOptions = {}): Promise<ScriptedModel> {
  const { port = 0, onRequest, script = {}, keep = 1000, specs = [] } = options;
  const requests: ModelRequest[] = [];
  const replyTo = replier(script, specs);

  async function answer(incoming: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const body = ((await readJson(incoming).catch(() => null)) ?? {}) as Record<string, unknown>;
    const { method = "GET", url = "/", headers } = incoming;
    const request = { at: performance.now(), method, url, headers, body };
    onRequest?.(request);
    const json = (value: unknown, status = 200): void => {
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
    };
    const sse = (data: unknown, event?: string): void => {
      if (!response.headersSent) response.writeHead(200, { "content-type": "text/event-stream" });
      // The real APIs escape these too, and one vendor's parser would end the line at them.
      const text = typeof data === "string" ? data : JSON.stringify(data).replace(/[\u2028\u2029]/g, jsonEscape);
      response.write(`${event ? `event: ${event}\n` : ""}data: ${text}\n\n`);
    };
    const path = url.replace(/\?.*/, "");
    if (/count_?tokens$/i.test(path)) return json({ input_tokens: 100, totalTokens: 100 });
    if (path.endsWith("/models"))
      return json({ object: "list", data: [{ id: "scripted", object: "model" }], models: [] });
    const dialect = method === "POST" && DIALECTS.find((each) => each.path.test(path));
    if (!dialect) return json({ error: { message: "no such route" } }, 404);
    if (requests.push(request) > keep) requests.shift();
    const reply = replyTo(body);
    if (reply.hang) return;
    if (reply.thinkMs) await sleep(reply.thinkMs, undefined, { ref: false });
    if (reply.status || reply.error) {
      const failure = dialect.fail(reply);
      response.setHeader("retry-after", "1");
      return json(failure.body, failure.status);
    }
    const streaming = Boolean(body.stream) || path.includes("stream");
    // A reply that is sent in one piece cannot end early, so it is lost whole.
    if (!streaming && breaksOff(reply)) return response.destroy();
    await dialect.answer({ model: body.model, streaming, reply, json, sse });
    return reply.stop === "drop" ? sleep(DROP_AFTER_MS).then(() => response.destroy()) : response.end();
  }

  const server = createServer({ noDelay: true }, (incoming, response) => {
    answer(incoming, response).catch(() => response.destroy());
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  const close = async (): Promise<void> => {
    server.close();
    server.closeAllConnections();
  };
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, requests, close, [Symbol.asyncDispose]: close };
}
