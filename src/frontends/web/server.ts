import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { clearAbandoned } from "../../admin-changes.ts";
import { messageOf, ReinsError } from "../../errors.ts";
import { packageFile } from "../../util/paths.ts";
import { describeError } from "../server/errors.ts";
import { MAX_REQUEST_BYTES } from "../server/options.ts";
import { inUrl, isWildcard, pageHeaders, refuse, sameSiteOnly, tokenOnly } from "./guard.ts";
import { type Launching, routes } from "./routes.ts";
import { ThreadStore } from "./store.ts";
import type { Backend } from "./thread.ts";
import { Threads } from "./threads.ts";

export interface UiOptions extends Backend, Launching {
  host: string;
  port: number;
}

export interface Ui {
  /** With the token. */
  link: string;
  isLoopback: boolean;
  /** Stops the running turns first, so that their logs and their changes are saved. */
  close(): Promise<void>;
}

function application(options: UiOptions, threads: Threads, token: string): Hono {
  const tooLarge = `A request may hold ${MAX_REQUEST_BYTES / 2 ** 20} MiB at most.`;
  return new Hono()
    .use(pageHeaders, sameSiteOnly(options.host), (c, next) => {
      c.header("cache-control", "no-store");
      return next();
    })
    .use("/api/*", tokenOnly(token))
    .use("/api/*", bodyLimit({ maxSize: MAX_REQUEST_BYTES, onError: (c) => refuse(c, 413, "too_large", tooLarge) }))
    .route("/api", routes(options, threads, options))
    .get("*", serveStatic({ root: packageFile("dist/web") }))
    .notFound((c) => refuse(c, 404, "not_found", "There is nothing at this address."))
    .onError((thrown, c) => {
      const { code, error } = describeError(thrown);
      return refuse(c, code === "internal" ? 500 : code === "policy_denied" ? 403 : 400, code, error);
    });
}

async function listenOnFreePort(server: Server, host: string, first: number): Promise<AddressInfo> {
  for (let port = first; ; port++) {
    try {
      await once(server.listen(port, host), "listening");
      return server.address() as AddressInfo;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EADDRINUSE" && port < 65_535) continue;
      const remedy = "Choose another with --host or --port (HOST and PORT set them too).";
      throw new ReinsError("invalid-option", `Cannot listen on ${inUrl(host)}:${port}: ${messageOf(error)}. ${remedy}`);
    }
  }
}

export async function startUi(options: UiOptions): Promise<Ui> {
  const { host, reins, policy, scripted, flags } = options;
  const isStored = policy.allows("history") && flags.persist !== false && reins.config.defaults?.persist !== false;
  const threads = new Threads(options, isStored ? new ThreadStore([policy.root, scripted]) : undefined);
  await clearAbandoned(console.error);
  const token = randomBytes(24).toString("hex");
  // The adapter would otherwise swap the global Request and Response for its own, under the library too.
  const server = createServer(
    // With the usual five seconds, a busy server closes a connection on which a request is waiting.
    { keepAliveTimeout: 10 * 60_000 },
    getRequestListener(application(options, threads, token).fetch, { overrideGlobalObjects: false }),
  );
  const { address, port } = await listenOnFreePort(server, host, options.port);
  return {
    link: `http://${isWildcard(host) ? "127.0.0.1" : inUrl(host)}:${port}/?token=${token}`,
    isLoopback: address.startsWith("127.") || address === "::1",
    async close() {
      server.close();
      await threads.stop();
      server.closeAllConnections();
    },
  };
}
