import type { AgentSpec } from "../spec/schema.gen.ts";
import type { ErrorKind, RunError } from "../types.ts";
import { jsonSpans } from "../util/json-spans.ts";
import { isRecord } from "../util/objects.ts";
import { parseJson, printable } from "../util/text.ts";

const LONGEST_QUOTE = 1000;

/** What happened to the agent, and what to do about it. */
const WORDING: Record<ErrorKind, [happened: string, next: string]> = {
  auth: ["is not signed in, or its key was refused", "Check the key"],
  billing: ["has no credit left", "Add credit or raise the spending cap, or use another agent"],
  "rate-limit": ["reached a usage limit", "Try again later, or use another agent"],
  overloaded: ["got no answer from its provider", "Try again in a moment"],
  network: ["could not reach its model", "Check the connection, the proxy and the endpoint"],
  "invalid-model": ["cannot use this model", "Check the model's name and the endpoint"],
  "invalid-request": ["sent a request that its provider refused", "Check the model, the options and the endpoint"],
  "context-length": ["ran out of context", "Shorten the prompt, or start a new conversation"],
  "output-limit": ["stopped at the model's output cap", "Ask for a shorter answer, or for one part at a time"],
  "content-filter": ["was stopped by its provider's content filter", "Rephrase the prompt, or use another model"],
  "permission-denied": ["was denied permission", "Check what the key and the posture allow"],
  "session-not-found": ["could not find the conversation", "Check its id, or start a new one"],
  "invalid-output": ["gave an answer that does not fit the schema", "Try again, or loosen the schema"],
  "budget-exceeded": ["spent the budget", "Raise it, or start a new Reins instance"],
  "check-failed": ["did not make the check pass", "Read the check's output"],
  unwritable: [
    "could not write a file",
    "Check that its home folder and the temporary folder can be written and have room",
  ],
  incomplete: ["did not finish its answer", "Try again"],
  crashed: ["crashed", "Run `reins doctor`, and look at its standard error"],
  unknown: ["failed", "Try again, and look at its standard error if it fails the same way"],
};

/** What vendors put around the provider's words, and what was true only while they were retrying. In ASCII, which loads faster. */
const CLUTTER = [
  /^\s+at .*$/gm,
  /^\S*\d\d:\d\d:\d\d\S* +(ERROR|WARN)\b/,
  /\[(log_|Retry )[^\]\n]*\]|\bReconnecting\.\.\. \d+\/\d+|\bAttempt \d+ failed( with status \d+)?\.?/g,
  /[-;\xb7]? ?\bretrying(( in| after) ~?\d[\d.]* ?(ms|s|seconds?)\b| with backoff|, \d+ attempts? remaining| after)?( \(attempt [^)\n]*\))?(\.{3}|[\u2026:.])?/gi,
  /^(\W*(Internal error|API Error|\w*Error|session\/prompt|Request failed) ?:)+/i,
];

/** The words in an error's JSON body. */
function wordsIn(value: unknown): string {
  if (Array.isArray(value)) return wordsIn(value[0]);
  if (isRecord(value)) return wordsIn(value.error) || wordsIn(value.message) || wordsIn(value.detail);
  return typeof value === "string" ? withoutJson(value) : "";
}

function withoutJson(text: string): string {
  return jsonSpans(text)
    .spans.filter((span) => span.includes('"'))
    .reduce((rest, span) => rest.replaceAll(span, () => wordsIn(parseJson(span))), text);
}

/** A vendor's error text as one plain line. */
export function plainWords(said: string): string {
  const text = withoutJson(printable(said.slice(0, 16_384)));
  const bare = CLUTTER.reduce((rest, clutter) => rest.replace(clutter, " "), text)
    .replace(/\s+/g, " ")
    .replace(/^[\s:.,\xb7-]+|[\s:.,\xb7-]+$/g, "")
    .replace(/^\(([^()]*)\)$|^([^[]*)\]$|^"([^"]*)"$/, "$1$2$3")
    .replace(/\.+(?=$|,)/g, "");
  return bare.length > LONGEST_QUOTE ? `${bare.slice(0, LONGEST_QUOTE)}…` : bare;
}

/** The error with a message for a person: what happened, the vendor's own words, and the next step. */
export function inWords({ name, login }: AgentSpec, error: RunError, home?: string): RunError {
  const [happened, usual] = WORDING[error.kind] ?? WORDING.unknown;
  const words = plainWords(error.message);
  // Without a kind there is no advice to give that the vendor's own words do not.
  if (error.kind === "unknown" && words)
    return { ...error, message: words + (/\.\s*$/.test(error.message) ? "." : "") };
  let next = usual;
  if (error.kind === "auth") next += login ? `, or sign in with \`${login}\`` : ", or sign in with its own command";
  if (error.kind === "unwritable" && home) next = next.replace("home folder", () => `home folder (${home})`);
  return { ...error, message: `${name} ${happened}${words ? `: ${words}` : ""}. ${next}.` };
}
