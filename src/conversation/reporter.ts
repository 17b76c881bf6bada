import { toToolCall } from "../events/tools.ts";
import type { Launch } from "../launch/launch.ts";
import { compileRules, type Emitted, type Sink } from "../rules/rules.ts";
import type { Turn } from "../transport.ts";
import { ignore, notify, unlessAborted } from "../util/timing.ts";
import type { Deadlines } from "./deadlines.ts";

const ALL_TEXT = [{ emit: { type: "message" as const, text: { $text: ["$.line", "\n"] }, delta: true } }];

/** The ways in which a transport tells a turn what happens. Secrets are masked here, ahead of everything else. */
export function reporter(
  launch: Launch,
  sink: Sink,
  deadlines: Deadlines,
  signal: AbortSignal,
): Pick<Turn, "record" | "report" | "approve"> {
  const { installation, section, options, redactor } = launch;
  const rules = compileRules(section.stream?.rules ?? (section.stream?.format === "text" ? ALL_TEXT : []));

  const record: Turn["record"] = (raw, line) => {
    const masked = line === undefined || redactor.mayHoldSecret(line) ? redactor.redact(raw) : raw;
    deadlines.heardRecord();
    if (!rules(masked, sink)) notify(options.onUnmatched, masked);
  };

  const report: Turn["report"] = (reported, raw) => {
    if (reported.type === "notice") deadlines.heardText();
    else deadlines.heardRecord();
    sink(redactor.redact(reported as Emitted), redactor.redact(raw));
  };

  const approve: Turn["approve"] = async (asked) => {
    const call = redactor.redact(toToolCall(installation.spec, asked, asked.id));
    const { permission } = options;
    report({ type: "tool.call", ...call });
    const decide = async () => permission === "full" || (!signal.aborted && options.onApproval?.(call));
    const decision = await deadlines.excusing(unlessAborted(decide().catch(ignore), signal));
    if (signal.aborted) return false;
    if (decision === true || decision === "allow") return true;
    const output = options.onApproval ? "Denied by onApproval." : `Denied by the posture ${permission}.`;
    report({ type: "tool.result", id: call.id, output, denied: true });
    return false;
  };

  return { record, report, approve };
}
