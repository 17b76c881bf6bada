#!/usr/bin/env node
// A made-up vendor for acme.yaml. It obeys the script in its prompt, and with `echo` answers with how it was started.
// With the argument `spare` it never fails.
import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { text as readAll } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const args = process.argv.slice(2);
if (args.includes("--version") || args.includes("--help")) {
  console.log(
    args.includes("--help") ? "--json --model --session --think --no-tools --no-write --write --yes" : "acme 1.2.3",
  );
  process.exit();
}
const say = (record) => console.log(JSON.stringify(record));
const prompt = await readAll(process.stdin);
const steps = JSON.parse([...prompt.matchAll(/<<script (\{.*?\})>>/gs)].at(-1)?.[1] ?? "{}");
const tokens = { fresh: 100, cached: 20, out: 7 };

const { ACME_LOG, REINS_MCP_DEPTH: depth } = process.env;
const start = { pid: process.pid, args, prompt, cwd: process.cwd(), depth };
if (ACME_LOG) appendFileSync(ACME_LOG, `${JSON.stringify(start)}\n`);
say({ type: "start", session: args.includes("--session") ? args[args.indexOf("--session") + 1] : randomUUID() });
if (steps.hang) await sleep(600_000);
while (steps.waitFor && !existsSync(steps.waitFor)) await sleep(5);
for (const { name, input } of steps.tools ?? (steps.tool ? [steps.tool] : [])) {
  say({ type: "calls", list: [{ id: randomUUID(), tool: name, args: input }] });
  try {
    if (name === "write" && !args.includes("--no-write")) writeFileSync(input.path, input.text ?? "x");
  } catch {
    // The sandbox refused it.
  }
}
await sleep(steps.delayMs ?? 0);
if (steps.status && !args.includes("spare"))
  say({ type: "end", ok: false, reason: steps.status === 401 ? "not signed in" : `HTTP ${steps.status}` });
else {
  const echo = JSON.stringify({ args, prompt, env: process.env, cwd: process.cwd() });
  say({ type: "text", text: steps.echo ? echo : (steps.text ?? "pong").repeat(steps.repeat ?? 1) });
  say({ type: "end", ok: true, tokens });
}
