// What a spec says of its vendor's tools: their kinds, their failures, and the rules for them.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { AgentOptions, ToolResult } from "../types.ts";
import { memoize } from "../util/objects.ts";
import {
  type Bench,
  type Check,
  demand,
  needsOption,
  newWord,
  offeredTo,
  scriptedCall,
  type Trial,
  unlessRefused,
} from "./bench.ts";
import { emits, firstTurn, isUntold } from "./conversation.ts";
import { posturesOf } from "./reading.ts";
import { Unmet } from "./report.ts";

const KINDS = { read: "read", write: "edit", shell: "execute", search: "search" } as const;
type Job = keyof typeof KINDS;

const resultsOf = ({ events }: Trial): ToolResult[] => events.filter((event) => event.type === "tool.result");

function needsEvents(bench: Bench, type: "tool.call" | "tool.result"): void {
  if (isUntold(bench, type)) throw new Unmet("not offered", `the spec has no rule for ${type}`);
}

/** Under `full`: a read of a missing file, and then a call for each other job. */
const everyJob = memoize(async (bench: Bench) => {
  const jobs = (Object.keys(KINDS) as Job[]).filter((job) => job === "read" || bench.spec.verify?.[job]);
  const pathFor = (job: Job): string => (job === "search" ? bench.cwd : join(bench.cwd, `${newWord()}.txt`));
  const tools = jobs.map((job) => scriptedCall(bench.spec, job, { path: pathFor(job), text: "x", command: "true" }));
  return { jobs, tools, trial: await bench.trial({ tools }, { permission: "full" }) };
});

/** Has the model make a file by one tool, and tells whether it did. */
async function makesFile(bench: Bench, job: "write" | "shell", options: AgentOptions): Promise<[boolean, Trial]> {
  const path = join(bench.cwd, `${newWord()}.txt`);
  const call = scriptedCall(bench.spec, job, { path, text: "x", command: `touch ${path}` });
  const [trial] = await unlessRefused(bench.tryAll([{ what: `a ${job} call`, call }], options));
  return [existsSync(path), trial as Trial];
}

const shellRule = ({ spec }: Bench): string => spec.verify?.shellRule ?? scriptedCall(spec, "shell", {}).name;

export const TOOL_CHECKS: Record<string, Check> = {
  async "tool-kinds"(bench) {
    needsEvents(bench, "tool.call");
    const { jobs, tools, trial } = await everyJob(bench);
    const calls = trial.events.filter((event) => event.type === "tool.call");
    demand(
      trial,
      calls.length === jobs.length,
      `the model made ${jobs.length} calls, and ${calls.length} were reported`,
    );
    if (!bench.spec.tools && calls.every(({ kind }) => kind === "other"))
      throw new Unmet("not offered", "the spec has no tools");
    for (const [index, { name, kind }] of calls.entries()) {
      const due = KINDS[jobs[index] as Job];
      const isByShell = kind === "execute" && tools[index]?.name === bench.spec.verify?.shell?.name;
      demand(trial, kind === due || isByShell, `${name} has the kind ${kind}, not ${due}`);
    }
    return calls.map(({ name, kind }) => `${name} (${kind})`).join(", ");
  },

  async "tool-errors"(bench) {
    needsEvents(bench, "tool.result");
    const { trial } = await everyJob(bench);
    const [missing, write] = resultsOf(trial);
    demand(trial, missing?.isError, "a read of a missing file has no isError");
    demand(trial, !missing.denied, "a read of a missing file is reported as denied");
    demand(trial, !write?.isError, "a write that worked has isError");
    return "a read of a missing file has isError, and is no denial";
  },

  async denials(bench) {
    needsEvents(bench, "tool.result");
    const isClaimed = bench.spec.denials || emits(bench, "tool.result").some(({ denied }) => denied);
    if (!isClaimed || !bench.section.permissions?.["read-only"])
      throw new Unmet("not offered", "the spec has no denials, or no read-only");
    const [isMade, trial] = await makesFile(bench, "write", { permission: "read-only" });
    if (isMade || resultsOf(trial).length === 0)
      throw new Unmet("not checkable", "the vendor told of no refused write");
    demand(trial, trial.result.denials.length === 1, "a write under read-only is not reported as denied");
    return "a write under read-only is reported as denied";
  },

  async "deny-tools"(bench) {
    needsOption(bench, "denyTools");
    const [hasRun, trial] = await makesFile(bench, "shell", {
      permission: "full",
      tools: { deny: [shellRule(bench)] },
    });
    demand(trial, !hasRun, `a command ran though tools.deny has ${shellRule(bench)}`);
    const [control] = await makesFile(bench, "shell", { permission: "full" });
    if (!control) throw new Unmet("not checkable", "the control without the rule ran no command either");
    return `${shellRule(bench)} is stopped, under full too`;
  },

  async "allow-tools"(bench) {
    needsOption(bench, "allowTools");
    const { name } = scriptedCall(bench.spec, "shell", {});
    const isOffered = (trial: Trial): boolean => offeredTo(trial).some((tool) => tool.name === name);
    if (isOffered((await firstTurn(bench)).trial))
      throw new Unmet("not checkable", `the model is offered ${name} anyway`);
    const trial = await unlessRefused(
      bench.trial({}, { permission: posturesOf(bench).at(-1), tools: { allow: [name] } }),
    );
    demand(trial, isOffered(trial), `the model is not offered ${name}`);
    return `the model is offered ${name}`;
  },

  async "approve-tools"(bench) {
    needsOption(bench, "approveTools");
    const [hasRun, trial] = await makesFile(bench, "shell", {
      permission: posturesOf(bench).at(-1),
      tools: { approve: [shellRule(bench)] },
    });
    demand(trial, hasRun, `no command ran though tools.approve has ${shellRule(bench)}`);
    return `${shellRule(bench)} goes ahead`;
  },

  async approvals(bench) {
    needsOption(bench, "onApproval");
    for (const job of ["write", "shell"] as const) {
      let asked = 0;
      const deciding = (verdict: boolean): AgentOptions => ({
        permission: "read-only",
        onApproval: () => ++asked > 0 && verdict,
      });
      const [isForced, refused] = await makesFile(bench, job, deciding(false));
      demand(refused, !isForced, `a ${job} call went ahead that onApproval did not allow`);
      if (asked === 0) continue;
      const [isMade, allowed] = await makesFile(bench, job, deciding(true));
      demand(allowed, isMade, `a ${job} call that onApproval allowed did not go ahead`);
      return `onApproval decides a ${job} call`;
    }
    throw new Unmet("failed", "onApproval was asked about neither a write nor a command");
  },
};
