import { readFileSync } from "node:fs";
import { toToolCall } from "../events/tools.ts";
import { compileRules, type Emitted, type Sink } from "../rules/rules.ts";
import type { ContainedLaunch } from "../sandbox/containment.ts";
import type { Turn } from "../transport.ts";
import type { ToolCall } from "../types.ts";
import { isPlainFile, statOf } from "../util/files.ts";
import { isRecord } from "../util/objects.ts";
import { checkoutRoot, isInside, realPath } from "../util/paths.ts";
import { MiB } from "../util/text.ts";
import { ignore, notify, unlessAborted } from "../util/timing.ts";
import type { Deadlines } from "./deadlines.ts";
import { isDebugging, logRecord } from "./debug.ts";

const ALL_TEXT = [{ emit: { type: "message" as const, text: { $text: ["$.line", "\n"] }, delta: true } }];

/** The ways in which a transport tells a turn what happens. Secrets are masked here, ahead of everything else. */
export function reporter(
  launch: ContainedLaunch,
  sink: Sink,
  deadlines: Deadlines,
  signal: AbortSignal,
): Pick<Turn, "record" | "report" | "approve" | "reasonFor"> {
  const { installation, section, options, redactor } = launch;
  const rules = compileRules(section.stream?.rules ?? (section.stream?.format === "text" ? ALL_TEXT : []));

  const logs = isDebugging();

  const record: Turn["record"] = (raw, line) => {
    const masked = line === undefined || redactor.mayHoldSecret(line) ? redactor.redact(raw) : raw;
    deadlines.heardRecord();
    if (logs) logRecord(launch, raw);
    if (!rules(masked, sink)) notify(options.onUnmatched, masked);
  };

  const report: Turn["report"] = (reported, raw) => {
    if (reported.type === "notice") deadlines.heardText();
    else deadlines.heardRecord();
    sink(redactor.redact(reported as Emitted), redactor.redact(raw));
  };

  const reasons = new Map<string, string>();

  const approve: Turn["approve"] = async (asked) => {
    const { spec, cwd } = installation;
    const call = toToolCall(spec, asked, asked.id, cwd);
    const { permission, onApproval } = options;
    report({ type: "tool.call", ...call });
    const decide = async () =>
      permission === "full" ||
      (!signal.aborted && onApproval?.(redactor.redact(withOldTexts(call, launch)), { signal }));
    const decision = await deadlines.excusing(unlessAborted(decide().catch(ignore), signal));
    if (signal.aborted) return false;
    const { allow, message } = isRecord(decision)
      ? decision
      : { allow: decision === "allow" || decision, message: undefined };
    if (allow === true) return true;
    if (typeof message === "string" && message.trim()) reasons.set(asked.id, message);
    const output =
      reasons.get(asked.id) ?? (onApproval ? "Denied by onApproval." : `Denied by the posture ${permission}.`);
    report({ type: "tool.result", id: call.id, output, denied: true });
    return false;
  };

  return { record, report, approve, reasonFor: (id) => reasons.get(id) };
}

/** While the vendor waits, the disk has what a whole file would replace. Only what the agent may read is told. */
function withOldTexts(call: ToolCall, { installation: { cwd }, denied }: ContainedLaunch): ToolCall {
  const edits = call.edits?.map((edit) => {
    const path = edit.isWhole && edit.oldText === undefined && realPath(edit.path);
    const isOpen = path && isInside(checkoutRoot(cwd), path) && !denied.some((each) => isInside(each, path));
    return isOpen && isPlainFile(path) && Number(statOf(path)?.size) <= MiB
      ? { ...edit, oldText: readFileSync(path, "utf8") }
      : edit;
  });
  return edits ? { ...call, edits } : call;
}
