import { join } from "node:path";
import { onTestFinished } from "vitest";
import { createReins } from "../../src/index.ts";
import { observe, ROOT, scratch, writeFiles } from "../support/index.js";

export const DOCUMENTED = ["agy", "aider", "amp", "cursor", "devin", "vibe"];

/** An instance for one spec, loaded from its file so that it is validated. */
export async function open(agent, options = {}) {
  const defaults = { agent, cwd: scratch(), sandbox: "external", env: { HOME: scratch() } };
  const reins = await createReins({ specs: [join(ROOT, `specs/${agent}.yaml`)], ...defaults, ...options });
  onTestFinished(reins.close);
  return reins;
}

/** A binary that does as `play` says: see stand-in.mjs. */
export function standIn(play = {}) {
  const folder = scratch({ "play.json": play });
  const program = join(import.meta.dirname, "stand-in.mjs");
  writeFiles(folder, { vendor: `#!/bin/sh\nexec node "${program}" "${folder}/play.json" "$@"\n` });
  return join(folder, "vendor");
}

/** The Result of one run on a stand-in, with its tool events, the text of its messages, and what the stand-in `saw`. */
export async function replay(agent, play, options = {}) {
  const reins = await open(agent, { command: standIn(play) });
  const { ofType, ...result } = await observe(reins, { prompt: "Hi", ...options });
  const of = (type) => ofType(type).map(({ raw, at, ...event }) => event);
  const joined = (type) => of(type).reduce((all, { text }) => all + text, "");
  return {
    ...{ ...result, calls: of("tool.call"), results: of("tool.result") },
    ...{ said: joined("message"), thought: joined("reasoning"), saw: JSON.parse(result.stderr.split("\n")[0]) },
  };
}
