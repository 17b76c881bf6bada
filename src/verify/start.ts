import { type Bench, outcome } from "./bench.ts";
import { firstTurn } from "./conversation.ts";
import { type CheckResult, Unmet } from "./report.ts";

const REFUSED_WRITE = /EROFS|EACCES|EPERM|read-only|permission denied/i;

/** Why the vendor never gets as far as the model, if it does not. Every other check would only repeat that. */
export async function startFault(bench: Bench): Promise<Pick<CheckResult, "detail" | "evidence"> | undefined> {
  const failure = await firstTurn(bench).then(
    () => undefined,
    (error: unknown) => error,
  );
  if (!(failure instanceof Unmet) || !failure.evidence) return undefined;
  const plain = await bench.trial({});
  if (plain.requests.length > 0) return undefined;
  const { evidence, result } = plain;
  const isSandboxed = evidence.launch.sandboxed && bench.section.permissions?.full;
  if (!isSandboxed || (await bench.trial({}, { permission: "full" })).requests.length === 0)
    return { evidence, detail: `the vendor never asked the model: the run ended as ${outcome(plain)}` };
  const line = `${result.stderr}\n${result.error?.message}`
    .split("\n")
    .find((each) => REFUSED_WRITE.test(each) && each.includes("/"));
  const path = /(?<![\w/])\/[^\s"':]+/.exec(line ?? "")?.[0].replace(String(bench.given.env?.HOME), "~");
  const cause = path ? `it could not write ${path}. Name that in home.writable` : `the run ended as ${outcome(plain)}`;
  return { evidence, detail: `the vendor starts only outside the OS sandbox: ${cause}` };
}
