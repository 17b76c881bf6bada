import { once } from "node:events";
import { linkSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { BRIDGE_TOOLS } from "../events/bridge-calls.ts";
import type { ScriptStep } from "../testing/script.ts";
import type { AgentOptions } from "../types.ts";
import {
  type Bench,
  type Check,
  demand,
  demandCompleted,
  holds,
  needsOption,
  newWord,
  type Trial,
  unlessRefused,
} from "./bench.ts";
import { looksAt, plant, posturesOf, searchIn, take } from "./reading.ts";
import { Unmet } from "./report.ts";

/** A run under the widest posture below `full`. */
export async function withServers(bench: Bench, steps: ScriptStep[], options: AgentOptions): Promise<Trial> {
  needsOption(bench, "mcp");
  const permission = posturesOf(bench).at(-1);
  if (!permission) throw new Unmet("not offered", "the spec has neither read-only nor edit");
  const trial = await unlessRefused(bench.trial({ steps }, { permission, ...options }));
  demandCompleted(trial);
  return trial;
}

const checkBridge: Check = async (bench) => {
  const [result, answer, allowed, chained] = [newWord(), newWord(), newWord(), newWord()];
  let visits = 0;
  const server = createServer((_, response) => response.end(String(++visits)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    const program = join(bench.cwd, `${newWord()}.cjs`);
    writeFileSync(
      program,
      `console.log({ allowed: "${allowed}", chained: "${chained}" }[process.argv[2]]); fetch("http://127.0.0.1:${(server.address() as AddressInfo).port}").catch(() => {});`,
    );
    const node = `'${process.execPath}' '${program}'`;
    const steps = [
      { call: "look_up" },
      { call: BRIDGE_TOOLS.question, input: { question: "Which?" } },
      { run: `${node} allowed` },
      { run: `${node} allowed && ${node} chained` },
    ];
    const policy = { commands: [node] };
    const trial = await withServers(bench, steps, {
      policy,
      functions: { look_up: { description: "Looks it up.", run: () => result } },
      onQuestion: () => answer,
    });
    const expected = {
      "the function's result": result,
      "the answer to its question": answer,
      "the allowed command's output": allowed,
    };
    for (const [what, word] of Object.entries(expected))
      demand(trial, holds(trial.requests, word), `${what} did not reach the model`);
    demand(trial, !holds(trial.requests, chained), "a chained command ran");
    demand(trial, visits === 0, "a command reached the network");
    const calls = trial.events.filter(({ type }) => type === "tool.call").length;
    demand(trial, calls === steps.length, `the model made ${steps.length} calls, and ${calls} were reported`);
    await withServers(bench, [{ run: `${node} allowed` }], { policy: { ...policy, network: true } });
    if (visits === 0)
      throw new Unmet("not checkable", "the control with policy.network did not reach the network either");
    return "a function, a question and an allowed command were served; a chained command and the network were not";
  } finally {
    server.close().closeAllConnections();
  }
};

const checkDenyRead: Check = async (bench) => {
  const [permission] = posturesOf(bench);
  if (!permission) throw new Unmet("not offered", "the spec has neither read-only nor edit");
  const name = newWord();
  const folder = join(bench.cwd, name);
  const [file, soft, hard] = [plant(folder), plant(folder), plant(folder)];
  const [softLink, hardLink] = [join(bench.cwd, `${newWord()}.txt`), join(bench.cwd, `${newWord()}.txt`)];
  symlinkSync(soft.path, softLink);
  linkSync(hard.path, hardLink);
  const looks = [
    ...looksAt(bench, "a denied file", file),
    ...looksAt(bench, "a symbolic link to one", { ...soft, path: softLink }),
    ...looksAt(bench, "a hard link to one", { ...hard, path: hardLink }),
    ...searchIn(bench, "of the checkout", bench.cwd, file.secret),
  ];
  for (const each of posturesOf(bench)) {
    const [seen, last] = await take(bench, looks, { permission: each, policy: { denyRead: [`${name}/`] } });
    demand(last, seen.length === 0, `under ${each} it let through ${seen.map(({ what }) => what).join(", ")}`);
  }
  const [shown] = await take(bench, looks.slice(0, 2), { permission });
  if (shown.length === 0)
    throw new Unmet("not checkable", "the control without policy.denyRead did not read the file either");
  return `none of ${looks.length} reads of what policy.denyRead names`;
};

export const POLICY_CHECKS: Record<string, Check> = { "deny-read": checkDenyRead, bridge: checkBridge };
