import { ReinsError, type RunOptions } from "../../index.ts";
import type { Flags } from "../cli/flags.ts";
import { openReins, optionsOf } from "../cli/open.ts";
import { EXIT, printJson } from "../cli/output.ts";
import { prepareBatch, type Runner } from "./batch.ts";
import type { RedisFlags } from "./flags.ts";
import { type Job, keyOf, readJobs } from "./jobs.ts";
import { Ledger } from "./ledger.ts";
import { localRunner } from "./local.ts";
import { closingTable, Progress, tally } from "./report.ts";
import { onSignals } from "./signals.ts";

export interface BatchFlags extends Flags, RedisFlags {
  out: string;
  retry?: boolean;
}

const WORKER_FLAGS = [
  ...[
    "approve",
    "allowCommand",
    "denyRead",
    "allowRead",
    "network",
    "mcp",
    "checkAttempts",
    "projectSettings",
    "sandbox",
    "home",
    "baseUrl",
    "apiKeyEnv",
    "scripted",
    "config",
    "trust",
  ],
  ...["concurrency", "maxQueue", "budgetUsd", "budgetTokens"],
] as (keyof Flags)[];

/** What is sent for a job: its options over the flags. As in a local run, a model belongs to the agent beside it. */
function queuedOptions(flags: Flags): (job: RunOptions) => object {
  const misplaced =
    flags.probe === false ? "noProbe" : WORKER_FLAGS.find((name) => flags[name] !== undefined && flags[name] !== false);
  if (misplaced) {
    const flag = misplaced.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    throw new ReinsError("invalid-option", `With --redis the workers run the jobs: give --${flag} to reins worker.`);
  }
  const { config: _, agent, model, effort, transport, ...shared } = optionsOf(flags);
  return (job) => {
    const isForeign = agent !== undefined && (job.agent ?? agent) !== agent;
    return { ...shared, ...(!isForeign && { agent, model, effort, transport }), ...job };
  };
}

async function openRunner(flags: BatchFlags, log: (line: string) => void): Promise<Runner> {
  if (flags.redis === undefined) {
    if (flags.queue !== undefined) throw new ReinsError("invalid-option", "--queue needs --redis.");
    return localRunner(await openReins(flags), flags);
  }
  const withFlags = queuedOptions(flags);
  const [{ connect }, { remoteRunner }] = await Promise.all([import("./redis.ts"), import("./remote.ts")]);
  return remoteRunner(await connect(flags, log), withFlags, log);
}

/** Prints how the whole list stands, earlier batches included, and returns whether every job has completed. */
function conclude(jobs: Job[], ledger: Ledger, flags: BatchFlags): boolean {
  const summaries = jobs.flatMap((job) => ledger.recorded.get(keyOf(job)) ?? []);
  const totals = tally(summaries, jobs.length);
  const completed = totals.statuses.completed ?? 0;
  if (flags.json) printJson(totals);
  else if (summaries.length > 0) console.log(closingTable(summaries));
  const next = [
    `${completed} of ${jobs.length} jobs completed; the results are in ${flags.out}.`,
    totals.unfinished > 0 && `Run the command again for the ${totals.unfinished} unfinished.`,
    completed < summaries.length && "Add --retry to repeat those that did not complete.",
  ];
  console.error(next.filter(Boolean).join(" "));
  return completed === jobs.length;
}

/** Resolves to the exit code. */
export async function runBatch(path: string, flags: BatchFlags): Promise<number> {
  const jobs = readJobs(path, flags);
  const progress = new Progress();
  const stopping = new AbortController();
  const runner = await openRunner(flags, progress.log);
  let ledger: Ledger | undefined;
  try {
    ledger = await Ledger.open(flags.out);
    ledger.onRecord = (summary) => progress.finish(summary);
    const left = await prepareBatch({ path, jobs, retry: flags.retry }, ledger, runner);
    if (left.length < jobs.length)
      progress.log(`Keeping the results of ${jobs.length - left.length} of ${jobs.length} jobs.`);
    progress.show(jobs.length - left.length, jobs.length);
    onSignals(() => stopping.abort());
    const reason = await runner.run(left, ledger, stopping.signal);
    if (reason) progress.log(reason);
  } finally {
    progress.show(0, 0);
    await runner.close();
    await ledger?.close();
  }
  if (conclude(jobs, ledger, flags)) return EXIT.completed;
  return stopping.signal.aborted ? EXIT.cancelled : EXIT.failed;
}
