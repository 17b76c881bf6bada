import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Script } from "../testing/script.ts";
import type { ErrorKind } from "../types.ts";
import {
  type Bench,
  type Check,
  demand,
  holds,
  newWord,
  outcome,
  says,
  scriptedCall,
  shorten,
  type Trial,
} from "./bench.ts";

const WHOLE = "The whole answer.";
/** What is left when a vendor's error is passed on unread. */
const UNREADABLE = /\{\s*\\?"|\p{Cc}|retrying in/iu;

/** The text as a reader of the events has it. */
function streamed({ events }: Trial): string {
  let text = "";
  for (const event of events) {
    if (event.type === "message") text += event.text;
    if (event.type === "message.withdrawn" && text.endsWith(event.text)) text = text.slice(0, -event.text.length);
  }
  return text;
}

function demandFailure(trial: Trial, kinds: ErrorKind[]): string {
  const { status, error, text } = trial.result;
  demand(trial, trial.requests.length > 0, `the model was never asked: the run ended as ${outcome(trial)}`);
  const seen = status === "completed" ? `completed, with ${shorten(text)}` : outcome(trial);
  demand(
    trial,
    status === "failed" && error && kinds.includes(error.kind),
    `the run ended as ${seen}, not as ${kinds[0]}`,
  );
  demand(trial, !UNREADABLE.test(error.message), `the message is no plain sentence: ${shorten(error.message)}`);
  return `fails as ${error.kind}`;
}

function demandAnswer(bench: Bench, trial: Trial, answer: string): void {
  const { status, text } = trial.result;
  demand(trial, status === "completed", `the vendor went on, and the run ended as ${outcome(trial)}`);
  demand(trial, says(bench, text, answer), `the answer is ${shorten(text)}, not ${shorten(answer)}`);
  const events = streamed(trial);
  demand(trial, says(bench, events, answer), `the message events join to ${shorten(events)}, not ${shorten(answer)}`);
}

/** A fault that comes with every reply. */
function lasting(steps: Script, ...kinds: ErrorKind[]): Check {
  return async (bench, timeoutMs) => {
    const trial = await bench.faultTrial(steps, timeoutMs);
    const seen = demandFailure(trial, kinds);
    const { text } = trial.result;
    demand(
      trial,
      steps.stop !== "output-limit" || text.includes(steps.text ?? ""),
      `the partial text is ${shorten(text)}`,
    );
    return steps.status ? `a ${steps.status} ${seen}` : seen;
  };
}

/** A fault of the first reply alone. The vendor may give up, ask anew, or show the model its fragment to go on from. */
function passing(first: Script, ...kindsIfFinal: ErrorKind[]): Check {
  return async (bench, timeoutMs) => {
    const trial = await bench.faultTrial({ first: [first], text: WHOLE }, timeoutMs);
    const [, retry] = trial.requests;
    if (!retry) return `the vendor gives up, and it ${demandFailure(trial, kindsIfFinal)}`;
    const isContinued = first.text && holds(retry, first.text.trim());
    demandAnswer(bench, trial, isContinued ? first.text + WHOLE : WHOLE);
    return isContinued
      ? "the vendor goes on, and the answer has each part once"
      : "the vendor asks again, and the answer is the second alone";
  };
}

async function compaction(bench: Bench, timeoutMs?: number): Promise<string> {
  const [path, summary] = [join(bench.cwd, "context.txt"), newWord()];
  writeFileSync(path, "Something to summarise.\n");
  const reading = bench.spec.verify?.read ? [{ tool: scriptedCall(bench.spec, "read", { path }) }] : [];
  const first: Script[] = [...reading, { error: "context-length" }, { text: `The summary is ${summary}.` }];
  const trial = await bench.faultTrial({ first, text: WHOLE }, timeoutMs);
  if (trial.result.status !== "completed" && !holds(trial.requests, summary))
    return `the vendor does not compact, and it ${demandFailure(trial, ["context-length"])}`;
  demandAnswer(bench, trial, WHOLE);
  const shown = trial.events.map((event) => (event.type === "message" ? event.text : "")).join("");
  demand(trial, !shown.includes(summary), "the summary is in the message events");
  return "the vendor compacts, and its summary is not shown";
}

/** How a model or its provider misbehaves. Each is played on a model and a process of its own, so they can go at once. */
export const FAULT_CHECKS: Record<string, Check> = {
  "split-answer": passing({ text: "The opening part. ", stop: "output-limit" }, "output-limit"),
  "cut-answer": lasting({ text: "The three causes are: first, the", stop: "output-limit" }, "output-limit"),
  "filtered-answer": lasting({ text: "Here is how", stop: "content-filter" }, "content-filter"),
  "stream-ends-early": lasting({ text: "All files were checked. It is", stop: "early" }, "incomplete", "network"),
  "retry-mid-stream": passing({ text: "An abandoned dra", stop: "drop" }, "network", "incomplete"),
  "empty-answer": lasting({ text: "" }, "incomplete"),
  compaction,
  "login-renewed": passing({ status: 401 }, "auth"),
  "refused-key": lasting({ status: 401 }, "auth"),
  "out-of-credit": lasting({ error: "billing" }, "billing"),
  "status-400": lasting({ status: 400 }, "invalid-request"),
  "status-402": lasting({ status: 402 }, "billing"),
  "status-403": lasting({ status: 403 }, "permission-denied", "auth"),
  "status-404": lasting({ status: 404 }, "invalid-model"),
  "status-429": lasting({ status: 429 }, "rate-limit"),
  "status-500": lasting({ status: 500 }, "overloaded"),
  "status-529": lasting({ status: 529 }, "overloaded"),
};
