// What must compile for a user, and what must not. types.test.js holds it against the package's declarations.
import {
  type AgentId,
  createReins,
  type McpServer,
  type Result,
  type RunOptions,
  type TransportName,
} from "agent-reins";
import { z } from "zod";

const reins = await createReins({ specs: [] as const, config: undefined });
const prompt = "Hello";

const rated = await reins.run({ prompt, schema: z.object({ risk: z.enum(["low", "high"]) }) });
if (rated.status === "completed") rated.output.risk satisfies "low" | "high";
if (rated.status === "failed") rated.error.kind satisfies string;
// @ts-expect-error Only a completed run is sure to have it.
rated.output.risk;
// @ts-expect-error A cancelled run has no error.
if (rated.status !== "completed") rated.error.kind;
rated satisfies Result;

const plain = await reins.run({
  prompt,
  resume: rated.sessionRef,
  model: process.env.MODEL,
  env: { CI: process.env.CI },
});
// @ts-expect-error Without a schema nothing is known of it.
if (plain.status === "completed") plain.output.risk;

const words = ["npm test"] as const;
const server: McpServer = { command: "server", args: words };
const options: RunOptions = {
  prompt,
  policy: { commands: words, denyRead: words, allowRead: undefined },
  tools: { deny: words },
  images: words,
  args: words,
  inheritEnv: words,
  fallback: [{ agent: "codex" }] as const,
  mcp: { local: server, remote: { url: "http://localhost:1" } },
};
await reins.run({ ...options, mcp: ".mcp.json", metadata: { ticket: 7 } });
// @ts-expect-error A server needs a command or a url.
await reins.run({ prompt, mcp: { a: {} } });

/** The names that an editor offers: a type that had collapsed to `string` would leave none. */
type Offered<Name> = Name extends string ? (string extends Name ? never : Name) : never;
"claude" satisfies Offered<RunOptions["agent"]>;
"app-server" satisfies Offered<RunOptions["transport"]>;
// @ts-expect-error It is no built-in id.
"acme" satisfies Offered<AgentId>;
"acme" satisfies AgentId & TransportName;
