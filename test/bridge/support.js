// A dropped-in vendor that takes MCP servers, and runs its prompt as a program.

import { acmeReins, cli } from "../support/fake-vendor.js";
import { observe } from "../support/index.js";

const BODY = `
const server = JSON.parse(fs.readFileSync(process.env.ACME_MCP ?? "/dev/null", "utf8") || "{}")["reins-bridge"];
async function ask(method, params, { url, headers } = server) {
  const sent = { ...headers, accept: "application/json, text/event-stream", "content-type": "application/json" };
  const reply = await fetch(url, { method: "POST", headers: sent, body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }) });
  return reply.ok ? JSON.parse(/^data: (.*"result".*)/m.exec(await reply.text())[1]).result : reply.status;
}
const call = async (name, input, to) => (await ask("tools/call", { name, arguments: input }, to)).content[0].text;
const run = (command) => call("run_command", { command });
const read = (path) => fs.promises.readFile(path, "utf8").catch(() => "");
await say(START);
await say(text(JSON.stringify(await eval("(async () => {" + fs.readFileSync(0, "utf8") + "})()")) ?? "null"), END);`;

const mcp = { env: { ACME_MCP: "{dir}/mcp.json" }, files: { "mcp.json": "{mcp}" } };

/** `play(program, options)` gives the Result, with what the program returned as `value`. */
export async function player(options) {
  const reins = await acmeReins({ body: BODY, override: cli({ options: { mcp } }), ...options });
  const play = async (prompt, more) => {
    const result = await observe(reins, { prompt, ...more });
    return { ...result, value: result.status === "completed" ? JSON.parse(result.text) : result.error };
  };
  return { reins, play };
}
