import { resolve } from "node:path";
import type { Command } from "commander";
import type { AgentSpec } from "../../../index.ts";
import type { CheckResult, Evidence, Report, Verdict } from "../../../verify/report.ts";
import { addConfigFlags, addExample, type Flags, repeated } from "../flags.ts";
import { openReins } from "../open.ts";
import { describeLaunch, EXIT, paint, printJson, table } from "../output.ts";

const COLOURS = {
  passed: "green",
  failed: "red",
  "blind spot": "magenta",
  "not offered": "dim",
  "not checkable": "yellow",
} as const;

function describeFailure(failed: CheckResult[], { launch, unmatched, stderr }: Evidence): string {
  const records = unmatched.map((record) => `  ${JSON.stringify(record).slice(0, 500)}`);
  return [
    paint("red", `Failed on ${launch.transport}: ${failed.map(({ check }) => check).join(", ")}`),
    paint([], describeLaunch(launch)),
    paint([], `records that no rule matched:\n${records.join("\n") || "  none"}`),
    ...(stderr.trim() ? [paint([], `standard error:\n${stderr.trim().slice(-2000).replace(/^/gm, "  ")}`)] : []),
  ].join("\n");
}

function describeReport({ agent, checks, unproved }: Report): string {
  const rows = checks.map(({ transport, check, verdict, detail }) => [
    transport,
    check,
    paint(COLOURS[verdict], verdict),
    detail.slice(0, 400),
  ]);
  // Several checks look at one run, which is shown once.
  const runs = [...new Set(checks.flatMap(({ evidence }) => evidence ?? []))];
  const failures = runs.map((run) =>
    describeFailure(
      checks.filter(({ evidence }) => evidence === run),
      run,
    ),
  );
  const counts = (Object.keys(COLOURS) as Verdict[]).flatMap((verdict) => {
    const { length } = checks.filter((check) => check.verdict === verdict);
    return length > 0 || verdict === "passed" ? `${length} ${verdict}` : [];
  });
  const doubt = unproved.length > 0 ? ` Left to the vendor, and not proved: ${unproved.join(", ")}.` : "";
  const summary = `${agent}: ${counts.join(", ")}.${doubt}`;
  return [table([["TRANSPORT", "CHECK", "RESULT", "DETAIL"], ...rows]), ...failures, summary].join("\n\n");
}

async function action(
  target: string,
  { json, transport, check, ...flags }: Flags & { check?: string[] },
): Promise<void> {
  // An id holds neither a dot nor a slash.
  const file = /[./\\]/.test(target) ? resolve(target) : undefined;
  const reins = await openReins(flags, { specs: file ? [file] : [] });
  try {
    const [{ verify }, { readDocument }] = await Promise.all([
      import("../../../verify/index.ts"),
      import("../../../admin.ts"),
    ]);
    const agent = file ? (readDocument(file).data as AgentSpec).id : target;
    const onCheck = (done: CheckResult): void => {
      if (process.stderr.isTTY)
        console.error(paint("dim", `${done.transport} ${done.check}: ${done.verdict}`, process.stderr));
    };
    const report = await verify(reins, { agent, transport, only: check, onCheck });
    if (json) printJson(report);
    else console.log(describeReport(report));
    if (!report.ok) process.exitCode = EXIT.failed;
    else if (!check && !report.checks.some(({ verdict }) => verdict === "passed")) {
      console.error("reins: nothing could be checked, so nothing is proved.");
      process.exitCode = EXIT.refused;
    }
  } finally {
    await reins.close();
  }
}

export function define(command: Command): void {
  addConfigFlags(command)
    .description("Prove a spec on the installed binary, against the scripted model: no account, no tokens")
    .argument("<agent>", "an agent's id, or the path of a spec file")
    .option("--transport <name>", "check this transport alone")
    .option("--check <name>", "make this check alone; repeat it for several", repeated)
    .option("--json", "print the report as JSON")
    .action(action);
  addExample(command, "reins verify claude", "reins verify .reins/specs/acme.yaml --check usage");
}
