import { messageOf, TurnError } from "../errors.ts";
import { classify, classifyLogLine } from "../events/failures.ts";
import type { ReportedError, Transcript } from "../events/transcript.ts";
import type { Launch } from "../launch/launch.ts";
import { couldLeaveChanges, couldWrite } from "../launch/posture.ts";
import { rulesOf } from "../rules/rules.ts";
import type { Exit } from "../transport.ts";
import type { RunError, ToolCall } from "../types.ts";
import { withoutUndefined } from "../util/objects.ts";
import { printable } from "../util/text.ts";

export interface Evidence {
  transcript: Transcript;
  /** How the process ended, if it did so by itself. */
  exit?: Exit;
  /** What the transport threw. */
  thrown?: unknown;
  stderr: string;
}

/** Whether the vendor's format has an end-of-turn record. A plugin always reports one. */
function hasEndRecord({ section, transport }: Launch): boolean {
  return !transport.rulesOnly || rulesOf(section).some(({ end }) => end === "completed");
}

/** The error of a turn whose last reply was not whole. */
function cutShort({ answer: { finish } }: Transcript): RunError | undefined {
  if (finish === "incomplete") return { kind: finish, message: "The model's reply broke off" };
  return finish === "output-limit" || finish === "content-filter" ? { kind: finish, message: "" } : undefined;
}

/** What the vendor's own reports say went wrong. A typed field outranks prose, and what ended the turn a retry. */
export function reportedCause(errors: ReportedError[]): RunError | undefined {
  const ordered = [...errors.filter(({ isFatal }) => isFatal), ...errors.filter(({ isFatal }) => !isFatal).reverse()];
  const known = ordered.filter(({ kind }) => kind !== "unknown");
  const rank = ({ isFatal, isTyped }: ReportedError): number => 2 * Number(isFatal) + Number(isTyped);
  const [best = ordered[0]] = known.toSorted((a, b) => rank(b) - rank(a));
  if (!best) return undefined;
  // With several windows used up, the vendor takes no request until the last has started anew.
  const retryAt = errors
    .flatMap((error) => error.retryAt ?? [])
    .sort()
    .at(-1);
  return withoutUndefined({ kind: best.kind, message: (ordered[0]?.isFatal ? ordered[0] : best).message, retryAt });
}

function explain(
  { installation: { spec }, transport }: Launch,
  { transcript, exit, thrown, stderr }: Evidence,
): RunError {
  const died = exit && (exit.exitCode !== 0 || transport.shared);
  // A connection that breaks because its process died says nothing of its own.
  const isOwn = TurnError.isInstance(thrown) || (thrown !== undefined && !died);
  const kind = TurnError.isInstance(thrown) ? thrown.kind : classify(spec, messageOf(thrown))?.kind;
  const own = isOwn ? [{ kind: kind ?? "unknown", message: messageOf(thrown), isFatal: true, isTyped: false }] : [];
  const isFinal = transcript.end === "failed" || transcript.end === "aborted" || isOwn;
  if (exit?.signal && !isFinal) return { kind: "crashed", message: `It was killed by ${exit.signal}` };

  const reported = reportedCause([...own, ...transcript.errors]);
  if (reported && reported.kind !== "unknown" && reported.kind !== "incomplete") return reported;
  const lines = printable(stderr).trim().split("\n");
  const logged = lines.flatMap((line) => classifyLogLine(spec, line.trim()) ?? []);
  // Inside the OS sandbox vendors log writes that fail, and go on.
  const fromStderr = logged.findLast((error) => error.kind !== "unwritable") ?? logged.at(-1);
  const cause = cutShort(transcript) ?? (reported?.kind === "incomplete" ? reported : fromStderr);
  if (cause) return { ...cause, message: (isFinal && reported?.message) || cause.message };
  if (reported && (isFinal || !transport.shared)) return reported;
  if (isFinal) return { kind: "unknown", message: "" };
  const tail = lines.slice(-8).join("\n").slice(-1000);
  if (died)
    return {
      kind: "crashed",
      message: `It exited with code ${exit.exitCode}${tail ? `: ${tail}` : " and said nothing"}`,
    };
  return { kind: "incomplete", message: `It stopped before the end of its turn${tail && `: ${tail}`}` };
}

/** Why the turn failed, if it did. Neither exit code 0 nor the vendor's word that it is done is success by itself. */
export function failureOf(launch: Launch, evidence: Evidence): RunError | undefined {
  const { transcript, exit, thrown } = evidence;
  const { answer, calls, end, errors, output } = transcript;
  const hasText = answer.text.trim() !== "";
  const hasEnded = end ? end === "completed" : !hasEndRecord(launch) && errors.length === 0 && hasText;
  // Some vendors keep the exit code of an error that they have got over.
  const isStale = Boolean(exit?.exitCode && transcript.overcome && transcript.isFinished && hasText);
  const exitedWell = !exit || exit.exitCode === 0 || isStale || !launch.transport.rulesOnly;
  if (!hasEnded || !exitedWell || thrown !== undefined) return explain(launch, evidence);
  const cut = cutShort(transcript);
  if (cut || hasText || output !== undefined || calls.size > 0) return cut;
  const reported = reportedCause(errors);
  return reported && reported.kind !== "unknown"
    ? reported
    : { kind: "incomplete", message: "The model said nothing and called no tool" };
}

/** Whether the turn may have changed something, in which case no other may repeat it unasked. */
export function mayHaveChanged({ section, options, transport }: Launch, { calls, denials }: Transcript): boolean {
  if (!couldWrite(options) && !couldLeaveChanges(options)) return false;
  const tellsCalls = !transport.rulesOnly || rulesOf(section).some(({ emit }) => emit?.type === "tool.call");
  const acts = ({ id, kind }: ToolCall): boolean => !["read", "search", "fetch"].includes(kind) && !denials.has(id);
  return !tellsCalls || [...calls.values()].some(acts);
}
