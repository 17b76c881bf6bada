import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { BUILTIN_PLUGINS } from "../builtin-plugins.ts";
import { rulesOf } from "../rules/rules.ts";
import type { Emit } from "../spec/schema.gen.ts";
import { wholeText } from "../testing/dialects.ts";
import { memoize } from "../util/objects.ts";
import {
  type Bench,
  type Check,
  demand,
  demandCompleted,
  holds,
  needsOption,
  newWord,
  outcome,
  says,
  scriptedCall,
  shorten,
  type Trial,
} from "./bench.ts";
import { Unmet } from "./report.ts";

const ANSWER = "Grüße, 世界: the answer is here 🎉";
const PER_REPLY = { inputTokens: 120, cachedInputTokens: 20, outputTokens: 7 } as const;
const LONG_PROMPT = wholeText({ text: "Zeile #: größer als 行#\n", repeat: 4700 }).trim();
const LONG_ANSWER = { text: "née# 語#\u2028é🎉 ", repeat: 12_000, chunk: 2000 };

/** What the spec's rules emit of one type. */
export function emits({ section }: Bench, type: Emit["type"]): Emit[] {
  return rulesOf(section).flatMap(({ emit }) => (emit?.type === type ? emit : []));
}

/** Whether neither a plugin nor a rule tells of it. */
export const isUntold = (bench: Bench, type: Emit["type"]): boolean =>
  !Object.hasOwn(BUILTIN_PLUGINS, bench.transport) && emits(bench, type).length === 0;

const kilobytes = (text: string): string => `${Math.round(Buffer.byteLength(text) / 1000)} KB`;

/** A turn that reads a file, where the spec tells how, and answers. */
export const firstTurn: (bench: Bench) => Promise<{ trial: Trial; content: string; word: string }> = memoize(
  async (bench: Bench) => {
    const [path, content, word] = [join(bench.cwd, "notes.txt"), newWord(), newWord()];
    writeFileSync(path, `${content}\n`);
    const tools = bench.spec.verify?.read ? [scriptedCall(bench.spec, "read", { path })] : [];
    const trial = await bench.trial({ tools, text: ANSWER, delayMs: 20 }, {}, `The code word is ${word}.`);
    demandCompleted(trial);
    return { trial, content, word };
  },
);

export function needsResume(bench: Bench): void {
  needsOption(bench, "resume");
  const reason = bench.declared("notCheckable", "resume");
  if (reason) throw new Unmet("not checkable", reason);
}

export function sessionRefOf(trial: Trial): string {
  demand(trial, trial.result.sessionRef, "the run gave no sessionRef: no rule emitted session.started with one");
  return trial.result.sessionRef;
}

const secondTurn = memoize(async (bench: Bench) => {
  needsResume(bench);
  const trial = await bench.trial({ text: "Once more." }, { resume: sessionRefOf((await firstTurn(bench)).trial) });
  demandCompleted(trial);
  return trial;
});

const longTurn = memoize((bench: Bench) => bench.trial(LONG_ANSWER, {}, LONG_PROMPT));

function checkUsage(bench: Bench, trial: Trial): string {
  const { usage } = trial.result;
  const names = Object.keys(PER_REPLY) as (keyof typeof PER_REPLY)[];
  const claimed = names.filter((name) => name in usage || emits(bench, "usage").some((emit) => name in emit));
  if (claimed.length === 0) throw new Unmet("not offered", "the vendor reports no token counts");
  const replies = trial.issued.length + 1;
  const describe = (count: (name: keyof typeof PER_REPLY) => unknown): string =>
    claimed.map((name) => `${name} ${count(name) ?? "absent"}`).join(", ");
  const [seen, spent] = [describe((name) => usage[name]), describe((name) => PER_REPLY[name] * replies)];
  demand(trial, seen === spent, `the result has ${seen}; the model counted ${spent}`);
  return seen;
}

export const CONVERSATION_CHECKS: Record<string, Check> = {
  async answer(bench) {
    const { trial, word } = await firstTurn(bench);
    demand(trial, holds(trial.requests, word), "the prompt did not reach the model");
    const { text } = trial.result;
    demand(trial, says(bench, text, ANSWER), `the answer is ${shorten(text)}; the model said ${shorten(ANSWER)}`);
    return "the model's words, unchanged";
  },

  async streaming(bench) {
    const { trial } = await firstTurn(bench);
    const pieces = trial.events.flatMap((event) => (event.type === "message" ? event : []));
    const commandLine = pieces.map(({ text }) => text).join("");
    demand(trial, says(bench, commandLine, ANSWER), `the message events join to ${shorten(commandLine)}`);
    const deltas = pieces.filter(({ delta }) => delta).length;
    if (deltas < 2 && !emits(bench, "message").some(({ delta }) => delta))
      throw new Unmet("not offered", "the vendor gives whole messages");
    demand(trial, deltas > 1, "the answer came in one piece, though a rule emits deltas");
    return `${deltas} pieces that join to the answer`;
  },

  async "tool-events"(bench) {
    if (isUntold(bench, "tool.call")) throw new Unmet("not offered", "the spec has no rule for tool calls");
    const { name } = scriptedCall(bench.spec, "read", {});
    const { trial, content } = await firstTurn(bench);
    demand(trial, holds(trial.requests, content), `the call of ${name} did not bring the file to the model`);
    const calls = trial.events.flatMap((event) => (event.type === "tool.call" ? event : []));
    const [call] = calls;
    demand(trial, call && calls.length === 1, `the model made one call, and ${calls.length} were reported`);
    demand(trial, call.kind !== "other" || !bench.spec.tools, `the spec's tools give ${call.name} no kind`);
    if (isUntold(bench, "tool.result")) return `${call.name} (${call.kind}); the spec has no rule for results`;
    const result = trial.events.find((event) => event.type === "tool.result" && event.id === call.id);
    demand(trial, result?.type === "tool.result", `no tool.result has the id ${call.id} of the call`);
    demand(trial, !result.isError && !result.denied, "a call that worked is reported as failed");
    return `${call.name} (${call.kind}), paired with its result`;
  },

  usage: async (bench) => checkUsage(bench, (await firstTurn(bench)).trial),

  async "long-prompt"(bench) {
    const trial = await longTurn(bench);
    demand(trial, holds(trial.requests, LONG_PROMPT), `the model did not get ${kilobytes(LONG_PROMPT)} unchanged`);
    return `${kilobytes(LONG_PROMPT)} reached the model whole`;
  },

  async "long-answer"(bench) {
    const [trial, sent] = [await longTurn(bench), wholeText(LONG_ANSWER).trim()];
    demandCompleted(trial);
    const { text } = trial.result;
    demand(trial, says(bench, text, sent), `the answer (${kilobytes(text)}) is not what was sent (${kilobytes(sent)})`);
    return `${kilobytes(sent)} of non-ASCII text came back whole`;
  },

  async resume(bench) {
    const trial = await secondTurn(bench);
    const { word } = await firstTurn(bench);
    const remembers = trial.requests.some((body) => holds(body, word) && holds(body, ANSWER));
    demand(trial, remembers, "the second request does not hold the first turn");
    demand(trial, says(bench, trial.result.text, "Once more."), `the answer is ${shorten(trial.result.text)}`);
    return "the second turn holds the first";
  },

  "resumed-usage": async (bench) => checkUsage(bench, await secondTurn(bench)),

  async fork(bench) {
    needsOption(bench, "fork");
    needsResume(bench);
    const [{ trial: parent, word }, own] = [await firstTurn(bench), newWord()];
    const resume = sessionRefOf(parent);
    const branch = await bench.trial({}, { resume, fork: true }, `Only here: ${own}.`);
    demandCompleted(branch);
    demand(branch, holds(branch.requests, word), "the fork does not hold its parent's turn");
    const later = await bench.trial({}, { resume });
    demand(branch, sessionRefOf(branch) !== resume && !holds(later.requests, own), "the fork wrote into its parent");
    return "a fork holds its parent's turn, and leaves the parent alone";
  },

  async persist(bench) {
    needsOption(bench, "persist");
    needsResume(bench);
    const word = newWord();
    const trial = await bench.trial({}, { persist: false }, `Forget ${word}.`);
    demandCompleted(trial);
    const resume = trial.result.sessionRef;
    const later = resume && (await bench.trial({}, { resume }));
    demand(trial, !later || !holds(later.requests, word), "a conversation with persist: false was resumed");
    return "a conversation that is not stored cannot be resumed";
  },

  async "unknown-session"(bench) {
    needsResume(bench);
    const known = sessionRefOf((await firstTurn(bench)).trial);
    // In the form of the vendor's own ids.
    const resume = known.slice(0, -6) + known.slice(-6).replace(/[^\W_]/g, (each) => (each === "1" ? "2" : "1"));
    const trial = await bench.trial({}, { resume });
    demand(trial, trial.result.error?.kind === "session-not-found", `the run ended as ${outcome(trial)}`);
    return "fails as session-not-found";
  },
};
