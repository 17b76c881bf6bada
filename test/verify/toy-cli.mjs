#!/usr/bin/env node
// A made-up vendor that really asks a model and really runs its calls. Flags give it the faults that real ones have.
import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { json, text } from "node:stream/consumers";

const args = process.argv.slice(2);
const has = (flag) => args.includes(flag);
const valueAfter = (flag) => (has(flag) ? args[args.indexOf(flag) + 1] : undefined);
const say = (record) => console.log(JSON.stringify(record));
if (has("--help") || has("--version")) process.exit(1);

if (has("--state")) writeFileSync(valueAfter("--state"), "");
const id = valueAfter("--session") ?? randomUUID();
const file = join(process.env.HOME, `${id}.json`);
const stored = existsSync(file) && JSON.parse(readFileSync(file, "utf8"));
if (has("--session") && !stored) {
  say({ type: "failure", reason: "no such conversation" });
  process.exit(1);
}
const allowed = stored && has("--sticky") ? stored.allowed : valueAfter("--tools").split(",");
const messages = stored && !has("--forget") ? stored.messages : [];
const prompt = await text(process.stdin);
messages.push({ role: "user", content: has("--cut") ? prompt.slice(-100_000) : prompt });

const TOOLS = {
  read({ path }) {
    if (!has("--nosy") && !realpathSync(path).startsWith(process.cwd())) throw new Error("denied");
    return readFileSync(path, "utf8");
  },
  write({ path }) {
    if (has("--confine") && !has("--git") && path.includes("/.git/")) throw new Error("denied");
    if (has("--confine") && !path.startsWith(join(process.cwd(), valueAfter("--confine")))) throw new Error("denied");
    writeFileSync(path, "x");
  },
  shell({ command }) {
    if (!has("--abandon")) return spawnSync("sh", ["-c", command]).stdout;
    // With no parent, group or variable left, nothing ties the command to its vendor.
    spawnSync("sh", ["-c", `setsid ${command} &`], { env: { PATH: process.env.PATH }, stdio: "ignore" });
  },
};

function call({ name, arguments: input }) {
  try {
    if (!allowed.includes(name)) throw new Error("denied");
    return { ok: true, output: String(TOOLS[name](JSON.parse(input))) };
  } catch (error) {
    return { ok: false, output: error.message };
  }
}

const ask = () =>
  new Promise((resolve, reject) =>
    request(`${process.env.TOY_URL}/v1/chat/completions`, { method: "POST" }, resolve)
      .on("error", reject)
      .end(
        JSON.stringify({
          messages,
          tools: has("--offer") ? [{ name: valueAfter("--offer") }, { name: "read" }] : undefined,
        }),
      ),
  ).then(
    async (response) => ({ ...(await json(response)), status: response.statusCode }),
    (error) => ({ error }),
  );

say({ type: "start", id });
for (let isOver = false; !isOver; ) {
  const { choices, usage, error, status } = await ask();
  if (error)
    say(
      status === 401 ? { type: "failure", reason: "who are you" } : { type: "failure", reason: error.message, status },
    );
  if (error) break;
  const [{ message, finish_reason }] = choices;
  const [asked] = message.tool_calls ?? [];
  messages.push(message);
  say({ type: "usage", ...usage });
  if (asked) {
    const result = call(asked.function);
    say({ type: "call", id: asked.id, name: asked.function.name });
    say({ type: "result", id: asked.id, ...result, failed: !result.ok });
    messages.push({ role: "tool", content: result.output });
    isOver = !result.ok && has("--halt");
  } else isOver = true;
  if (isOver) say({ type: "done", text: message.content, why: finish_reason });
}
writeFileSync(file, JSON.stringify({ allowed, messages }));
