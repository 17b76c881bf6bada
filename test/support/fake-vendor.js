import { onTestFinished } from "vitest";
import { createReins } from "../../src/index.ts";
import { fakeAgent } from "../../src/testing/index.ts";
import { ACME_BIN, ACME_SPEC } from "./acme.js";
import { observe, scratch } from "./index.js";

const PRELUDE = `#!/usr/bin/env node
import { spawn } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
const out = (text) => new Promise((done) => process.stdout.write(text, done));
const say = (...records) => out(records.map((record) => JSON.stringify(record) + "\\n").join(""));
const START = { type: "start", session: "s1" };
const END = { type: "end", ok: true, tokens: { fresh: 100, cached: 20, out: 7 } };
const text = (text) => ({ type: "text", text });
const forever = () => sleep(600_000);
`;

/** The path of a program that speaks acme.yaml's format and does what `body` says. */
export const fakeBinary = (body) => `${scratch({ "vendor.mjs": PRELUDE + body })}/vendor.mjs`;

/** A Reins whose default agent is acme, closed when the test ends. `override` is laid over its spec. */
export async function acmeReins({ body, override, ...options } = {}) {
  const reins = await createReins({
    config: false,
    specs: [ACME_SPEC],
    agent: "acme",
    command: body ? fakeBinary(body) : ACME_BIN,
    cwd: scratch(),
    probe: false,
    ...(override && { agents: { acme: override } }),
    ...options,
  });
  onTestFinished(() => reins.close());
  return reins;
}

/** Runs a fake vendor to its end, and gives the Result with its events. */
export async function runFake(body, { prompt = "hi", ...options } = {}) {
  return observe(await acmeReins({ body, ...options }), { prompt });
}

/** An override that makes `rules` the whole of acme's stream rules. */
export const withRules = (rules, stream) => ({ transports: { cli: { stream: { rules, ...stream } } } });

/** A Reins with a fake agent for each entry of `replies`; the first is the default. */
export async function withFakes(replies, options) {
  const fakes = Object.fromEntries(Object.entries(replies).map(([id, reply]) => [id, fakeAgent({ id, reply })]));
  const reins = await createReins({
    config: false,
    plugins: Object.values(fakes),
    agent: Object.keys(replies)[0],
    ...options,
  });
  onTestFinished(() => reins.close());
  return { reins, ...fakes };
}

export const failing = (kind, rest) => ({ error: { kind }, ...rest });
export const cli = (fields) => ({ transports: { cli: fields } });

export const retrying = withRules([
  { when: { type: "retry" }, emit: { type: "error", message: "$.why" } },
  { when: { type: "text" }, emit: { type: "message", text: "$.text", delta: true } },
  { when: { type: "end" }, end: "completed" },
]);
