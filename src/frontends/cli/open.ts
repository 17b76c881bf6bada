import { resolve } from "node:path";
import { ReinsError } from "../../errors.ts";
import type { Reins, ReinsOptions } from "../../index.ts";
import { createReins } from "../../index.ts";
import { withoutUndefined } from "../../util/objects.ts";
import { expandHome } from "../../util/paths.ts";
import { agentAndModel, type Flags } from "./flags.ts";
import { paint } from "./output.ts";

function keyIn(variable: string): string {
  const key = process.env[variable];
  if (key) return key;
  // Someone who passes the key itself must not find it in a log.
  const name = /^[A-Z_][A-Z\d_]*$/.test(variable)
    ? `The variable ${variable}`
    : "The variable that --api-key-env names";
  throw new ReinsError(
    "invalid-option",
    `${name} is not set. --api-key-env takes the name of a variable that holds the key.`,
  );
}

export function checkOf({
  check,
  checkAttempts: attempts,
}: Pick<Flags, "check" | "checkAttempts">): ReinsOptions["check"] {
  if (attempts === undefined) return check;
  if (check === undefined) throw new ReinsError("invalid-option", "--check-attempts needs --check.");
  return { command: check, attempts };
}

export function optionsOf(flags: Flags): ReinsOptions {
  const { agent, cwd, model, effort, systemPrompt, appendSystemPrompt, permission, projectSettings, sandbox, home } =
    flags;
  const { transport, baseUrl, config, trust, concurrency, maxQueue, budgetUsd: usd, budgetTokens: tokens } = flags;
  const policy = withoutUndefined({
    allowRead: flags.allowRead?.map((path) => resolve(expandHome(path))),
    commands: flags.allowCommand,
    denyRead: flags.denyRead,
    network: flags.network,
  });
  return withoutUndefined({
    ...{ agent, cwd, model, effort, systemPrompt, appendSystemPrompt, permission, projectSettings, sandbox, home },
    ...{ transport, baseUrl, config, trust, concurrency, maxQueue },
    probe: flags.probe === false ? false : undefined,
    persist: flags.persist === false ? false : undefined,
    tools: flags.approve && { approve: flags.approve },
    policy: Object.keys(policy).length > 0 ? policy : undefined,
    workspace: flags.workspace,
    check: checkOf(flags),
    fallback: flags.fallback?.map(agentAndModel),
    timeoutMs: flags.timeout === undefined ? undefined : flags.timeout * 1000,
    maxWaitMs: flags.maxWait === undefined ? undefined : flags.maxWait * 1000,
    mcp: flags.mcp,
    apiKey: flags.apiKeyEnv && keyIn(flags.apiKeyEnv),
    budget: (usd ?? tokens) === undefined ? undefined : withoutUndefined({ usd, tokens }),
  });
}

async function create(options: ReinsOptions): Promise<Reins> {
  try {
    return await createReins(options);
  } catch (error) {
    const canAsk =
      ReinsError.isInstance(error) && error.code === "untrusted" && process.stdin.isTTY && process.stderr.isTTY;
    if (canAsk && (await (await import("./trust-prompt.ts")).askForTrust())) return createReins(options);
    throw error;
  }
}

/** An instance with the flags as its defaults. */
export async function openReins(flags: Flags, extra: ReinsOptions = {}): Promise<Reins> {
  const options = { ...optionsOf(flags), ...extra };
  if (flags.scripted && (options.baseUrl || options.apiKey)) {
    throw new ReinsError(
      "invalid-option",
      "--scripted brings its own endpoint and key: leave out --base-url and --api-key-env.",
    );
  }
  const plain = await create(options);
  if (!flags.scripted) return plain;

  const setup = await (await import("../../testing/scripted.ts")).scripted({ specs: plain.specs(), keep: 0 });
  for (const [id, { defaults = {} }] of Object.entries(setup.options.agents)) {
    if (options.model && (options.agent ?? id) === id) defaults.model = options.model;
    if (options.home) defaults.home = options.home;
  }
  console.error(paint("dim", "The model is scripted: no account is used and no tokens are spent.", process.stderr));
  const reins = await createReins({ ...options, ...setup.options });
  const close = (): Promise<void> => reins.close().then(setup.close);
  return { ...reins, close, [Symbol.asyncDispose]: close };
}

/** Does some work with an instance, and closes it. */
export async function withReins(flags: Flags, work: (reins: Reins) => Promise<void>): Promise<void> {
  const reins = await openReins(flags);
  await work(reins).finally(reins.close);
}
