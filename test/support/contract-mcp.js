// A real MCP server for the vendor contract. Run as a program, it speaks stdio.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { serve } from "@hono/node-server";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

/** Shows that the server got both the model's word and its secret, without telling the secret. */
export const stampOf = (word, secret) => createHash("sha256").update(`${word} ${secret}`).digest("hex").slice(0, 16);

function serverWith(secret) {
  const server = new McpServer({ name: "stamps", version: "1.0.0" });
  const tool = { description: "Stamps a word.", inputSchema: z.object({ word: z.string() }) };
  server.registerTool("stamp", tool, ({ word }) => ({ content: [{ type: "text", text: stampOf(word, secret) }] }));
  return server;
}

export const stdioServer = (secret, startMs = 0) => ({
  command: process.execPath,
  args: [import.meta.filename, String(startMs)],
  env: { STAMP_TOKEN: secret },
});

export async function startHttpServer(secret) {
  const handler = createMcpHandler(() => serverWith(secret));
  const headers = { Authorization: `Bearer ${secret}` };
  const fetch = (request) =>
    request.headers.get("authorization") === headers.Authorization
      ? handler.fetch(request)
      : new Response(null, { status: 403 });
  const server = serve({ fetch, hostname: "127.0.0.1", port: 0, overrideGlobalObjects: false });
  await once(server, "listening");
  const close = () => server.close().closeAllConnections();
  return { config: { url: `http://127.0.0.1:${server.address().port}/mcp`, headers }, close };
}

if (import.meta.filename === process.argv[1])
  setTimeout(() => serveStdio(() => serverWith(process.env.STAMP_TOKEN)), Number(process.argv[2]));
