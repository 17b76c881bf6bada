import { join } from "node:path";
import PQueue from "p-queue";
import type { Reins } from "../api.ts";
import { didYouMean, messageOf, ReinsError } from "../errors.ts";
import { makeScratch, removeScratch } from "../process/owner.ts";
import { scripted } from "../testing/scripted.ts";
import type { Permission } from "../types.ts";
import { Bench, type Check } from "./bench.ts";
import { CONVERSATION_CHECKS } from "./conversation.ts";
import { INTERRUPTION_CHECKS } from "./interruptions.ts";
import { checkIsolation } from "./isolation.ts";
import { FAULT_CHECKS } from "./model-faults.ts";
import { OPTION_CHECKS } from "./options.ts";
import { POLICY_CHECKS } from "./policy.ts";
import { POSTURE_CHECKS } from "./postures.ts";
import { checkReading } from "./reading.ts";
import { type CheckResult, type Report, Unmet } from "./report.ts";
import { startFault } from "./start.ts";
import { TOOL_CHECKS } from "./tools.ts";

export const CHECKS: Record<string, Check> = {
  ...CONVERSATION_CHECKS,
  ...OPTION_CHECKS,
  ...TOOL_CHECKS,
  ...INTERRUPTION_CHECKS,
  ...POSTURE_CHECKS,
  isolation: checkIsolation,
  reading: checkReading,
  ...POLICY_CHECKS,
  ...FAULT_CHECKS,
};

/** These checks mostly wait for a vendor's retries. */
const FAULTS_AT_ONCE = 6;
/** A vendor that is known to retry in silence is not waited out. */
const BLIND_SPOT_LIMIT_MS = 30_000;

export interface VerifyOptions {
  agent: string;
  /** Default: every transport of the spec. */
  transport?: string;
  /** The names of the checks to make. Default: all. */
  only?: string[];
  onCheck?: (result: CheckResult) => void;
}

function excuse(bench: Bench, check: string): string | undefined {
  const noEndpoint = "the spec has no baseUrl option, so the vendor cannot be put on the scripted model";
  return bench.declared("notCheckable", check) ?? (bench.section.options?.baseUrl ? undefined : noEndpoint);
}

async function judge(bench: Bench, name: string, check: Check): Promise<Omit<CheckResult, "transport" | "check">> {
  const reason = excuse(bench, name);
  if (reason) return { verdict: "not checkable", detail: reason };
  const blindSpot = name in FAULT_CHECKS ? bench.declared("blindSpots", name) : undefined;
  try {
    const detail = await check(bench, blindSpot ? BLIND_SPOT_LIMIT_MS : undefined);
    if (!blindSpot) return { verdict: "passed", detail };
    return { verdict: "failed", detail: `it holds now (${detail}), so remove it from verify.blindSpots` };
  } catch (error) {
    if (error instanceof Unmet && blindSpot) return { verdict: "blind spot", detail: blindSpot };
    if (error instanceof Unmet) return { verdict: error.verdict, detail: error.message, evidence: error.evidence };
    if (!ReinsError.isInstance(error)) throw error;
    // These say what this machine lacks, or what the spec itself declines; not that the spec is wrong.
    const isBeyondReach = ["uncontained", "not-found", "prompt-transport", "budget-exceeded"].includes(error.code);
    return { verdict: isBeyondReach ? "not checkable" : "failed", detail: messageOf(error) };
  }
}

/** Runs an agent's installed binary against the scripted model, in a scratch home, and reports what holds. */
export async function verify(reins: Reins, options: VerifyOptions): Promise<Report> {
  const names = Object.keys(CHECKS);
  const { agent, transport, only = names, onCheck } = options;
  const unknown = only.find((name) => !names.includes(name));
  if (unknown !== undefined) {
    const known = `${didYouMean(unknown, names)} The checks are: ${names.join(", ")}.`;
    throw new ReinsError("invalid-option", `There is no check "${unknown}".${known}`);
  }
  // An unknown agent or transport and a missing binary are the user's to mend, and no finding about the spec.
  await reins
    .dryRun({ agent, transport: transport ?? "auto", permission: "full", effort: "default" })
    .catch((error: ReinsError) => {
      if (["unknown-agent", "not-found"].includes(error.code) || error.supported) throw error;
    });
  const specs = reins.specs().filter(({ id }) => id === agent);
  const checks: CheckResult[] = [];
  const [setup, folder] = [await scripted({ specs }), makeScratch()];
  try {
    for (const spec of specs) {
      for (const name of Object.keys(spec.transports).filter((each) => each === (transport ?? each))) {
        const bench = new Bench(reins, spec, name, setup, join(folder, name));
        await bench.prepare();
        const make = async (check: string): Promise<CheckResult> => {
          const result = { transport: name, check, ...(await judge(bench, check, CHECKS[check] as Check)) };
          onCheck?.(result);
          return result;
        };
        const chosen = names.filter((check) => only.includes(check));
        const fault = chosen.length > 1 && !excuse(bench, "answer") && (await startFault(bench));
        if (fault) {
          checks.push({ transport: name, check: "start", verdict: "failed", ...fault });
          continue;
        }
        for (const check of chosen.filter((each) => !(each in FAULT_CHECKS))) checks.push(await make(check));
        const faults = chosen.filter((check) => check in FAULT_CHECKS).map((check) => () => make(check));
        checks.push(...(await new PQueue({ concurrency: FAULTS_AT_ONCE }).addAll(faults)));
      }
    }
  } finally {
    await setup.close();
    removeScratch(folder);
  }
  const isVendors = ({ transport, check }: CheckResult): boolean =>
    specs[0]?.transports[transport]?.permissions?.[check as Permission]?.enforcedBy === "vendor" && check !== "full";
  const unproved = checks
    .filter((each) => each.verdict === "not checkable" && isVendors(each))
    .map((each) => `${each.transport} ${each.check}`);
  return { agent, ok: unproved.length === 0 && checks.every(({ verdict }) => verdict !== "failed"), unproved, checks };
}
