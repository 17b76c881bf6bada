import { requireEnabled } from "../../util/disabled.ts";
import type { Flags } from "../cli/flags.ts";
import { openReins } from "../cli/open.ts";
import { EXIT } from "../cli/output.ts";
import { Policy, type PolicyOptions } from "../server/policy.ts";
import type { RedisFlags } from "./flags.ts";
import type { Outcome } from "./outcome.ts";
import { connect } from "./redis.ts";
import { describeJob } from "./report.ts";
import { onSignals } from "./signals.ts";
import { QueueWorker } from "./worker.ts";

export interface WorkerFlags extends Flags, RedisFlags, Pick<PolicyOptions, "allow" | "deny"> {}

const log = (line: string): void => console.error(line);

const onOutcome = (id: string, outcome: Outcome): void =>
  log(describeJob({ ...outcome, id, message: outcome.error?.message }));

/** Resolves to the exit code. */
export async function runWorker(flags: WorkerFlags): Promise<number> {
  // Ahead of the first job, which it would take only to refuse.
  requireEnabled();
  const link = await connect(flags, log);
  try {
    const reins = await openReins(flags);
    try {
      const policy = new Policy(reins, flags);
      const worker = new QueueWorker({ reins, policy, link, flags, log, onOutcome });
      onSignals(
        () => {
          worker.drain();
          log("Finishing the jobs under way. A second signal cuts them off.");
        },
        () => worker.cancel(),
      );
      log(`Taking jobs from queue "${link.name}" on ${link.address}, for folders under ${policy.root}.`);
      const reason = await worker.done();
      if (reason) log(reason);
      return reason ? EXIT.failed : EXIT.completed;
    } finally {
      await reins.close();
    }
  } finally {
    link.options.connection.disconnect();
  }
}
