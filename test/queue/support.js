// An agent that runs its prompt as a shell script, and the files and processes of a batch.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { reinsCommand, scratch, writeFiles } from "../support/index.js";

const AGENT = `#!/bin/sh
say() { printf '{"type":"text","text":"%s"}\\n' "$1"; }
tool() { echo '{"type":"tool"}'; }
fail() { printf '{"type":"error","message":"%s"}\\n' "$1"; exit 1; }
mark() { echo "$1" >> "$SHELLY_MARKS"; }
hold() { until [ -e "$SHELLY_MARKS.open" ]; do sleep 0.1; done; }
once() { mkdir "$SHELLY_MARKS.$1" 2>/dev/null; }
eval "$(cat)"
echo '{"type":"end"}'
`;

const SPEC = `
id: shelly
name: Shelly
binary: shelly
env: { pass: [SHELLY_*] }
transports:
  cli:
    prompt: stdin
    options:
      apiKey: { env: { SHELLY_KEY: "{apiKey}" } }
      model: { env: { SHELLY_MODEL: "{model}" } }
    permissions:
      read-only: { enforcedBy: vendor }
      edit: { enforcedBy: vendor }
      full: {}
    stream:
      format: ndjson
      rules:
        - { when: { type: text }, emit: { type: message, text: $.text } }
        - { when: { type: tool }, emit: { type: tool.call, id: one, name: shell } }
        - { when: { type: error }, emit: { type: error, message: $.message }, end: failed }
        - { when: { type: end }, emit: { type: usage, inputTokens: 10, outputTokens: 1 }, end: completed }
errors:
  - { match: slow down, kind: rate-limit }
`;

export const jsonLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join("");
export const until = (read) => expect.poll(read, { timeout: 60_000 });

/** A job that leaves a mark when it starts, does `more`, and answers with its id. */
export const job = (id, more = "", options = {}) => ({
  id,
  agent: "shelly",
  prompt: `mark ${id}\n${more}\nsay ${id}`,
  ...options,
});

export function project(jobs, files = {}) {
  const cwd = scratch({ "jobs.jsonl": jsonLines(jobs), ...files });
  const tools = scratch({ shelly: AGENT, "reins/specs/shelly.yaml": SPEC });
  const env = { XDG_CONFIG_HOME: tools, SHELLY_BIN: join(tools, "shelly"), SHELLY_MARKS: join(tools, "marks") };
  const read = (path) => (existsSync(path) ? readFileSync(path, "utf8") : "");
  const lines = (path) => read(path).split("\n").slice(0, -1);
  const results = () => lines(join(cwd, "out.jsonl")).map((line) => JSON.parse(line));

  function start(args, moreEnv = {}) {
    const child = reinsCommand(args, { cwd, env: { ...env, ...moreEnv } });
    let log = "";
    child.stderr.on("data", (chunk) => {
      log += chunk;
    });
    onTestFinished(async () => {
      child.kill("SIGKILL");
      await child;
    });
    return Object.assign(child, { log: () => log });
  }

  return {
    cwd,
    env,
    tools,
    start,
    results,
    batch: (...args) => start(["batch", "jobs.jsonl", "--out", "out.jsonl", ...args]),
    read: (name) => read(join(cwd, name)),
    setJobs: (others) => writeFiles(cwd, { "jobs.jsonl": jsonLines(others) }),
    /** Each line of the results, as "id status". */
    statuses: () =>
      results()
        .map(({ id, status }) => `${id} ${status}`)
        .sort(),
    marks: () => lines(env.SHELLY_MARKS).sort(),
    /** Lets every `hold` go on. */
    release: () => writeFiles(tools, { "marks.open": "" }),
  };
}
