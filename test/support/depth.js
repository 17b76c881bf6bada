/*
 * How much of the real vendors a run of the suite covers. A vendor takes up to two seconds to start, for each check.
 *
 *   quick  `npm test`: the core and the main vendors, on the transport that a run takes by default.
 *   wide   `npm run test:all`: every vendor and transport, within the time that CI has.
 *   deep   `npm test -- PATH`: all that the named files have.
 */
import { CHECKS } from "../../src/verify/index.ts";
import { FAULT_CHECKS } from "../../src/verify/model-faults.ts";
import { OPTION_CHECKS } from "../../src/verify/options.ts";
import { POLICY_CHECKS } from "../../src/verify/policy.ts";
import { POSTURE_CHECKS } from "../../src/verify/postures.ts";
import { TOOL_CHECKS } from "../../src/verify/tools.ts";

export const DEPTH = process.env.TEST_DEPTH ?? "deep";
const QUICK_TO_START = ["claude", "codex"];
/** The vendor contract and one-api.test.js prove most of what these do, in fewer runs. */
const HAVE_TWINS = { ...OPTION_CHECKS, ...TOOL_CHECKS, ...POLICY_CHECKS };
const SLOW_TO_START = ["cline", "codebuddy", "copilot", "droid", "grok", "kilo", "kimi", "opencode", "qwen"];
/** One of each family. */
const SAMPLE_FAULTS = ["split-answer", "cut-answer", "retry-mid-stream", "empty-answer", "refused-key", "status-429"];
const ESSENTIAL = { answer: 1, "cut-answer": 1, reading: 1, ...POSTURE_CHECKS };

/** "whole", "essentials" (the answer, the postures and a hostile checkout) or "nothing". */
export function coverageOf({ id, auto, transports }, transport) {
  const isDefault = transport === (auto ?? Object.keys(transports))[0];
  if (DEPTH === "deep" || isDefault) return "whole";
  if (DEPTH === "quick") return "nothing";
  return QUICK_TO_START.includes(id) ? "whole" : "essentials";
}

/** Whether the vendor meets only a sample of the faults, and of the tests that differ little between vendors. */
export const isSampled = ({ id }) => DEPTH !== "deep" && SLOW_TO_START.includes(id);

/** The checks of `reins verify` to make. */
export function checksFor(spec, transport) {
  const names = Object.keys(CHECKS);
  if (coverageOf(spec, transport) === "essentials") return names.filter((name) => ESSENTIAL[name]);
  if (DEPTH === "quick")
    return names.filter((name) => !HAVE_TWINS[name] && !FAULT_CHECKS[name] && name !== "isolation");
  if (DEPTH === "deep" || QUICK_TO_START.includes(spec.id)) return names;
  const isSampledOut = (name) => isSampled(spec) && FAULT_CHECKS[name] && !SAMPLE_FAULTS.includes(name);
  return names.filter((name) => !HAVE_TWINS[name] && !isSampledOut(name));
}
