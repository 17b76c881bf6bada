import { answerSchema } from "../answer/schema.ts";
import { type Continuation, Conversation } from "../conversation/conversation.ts";
import { didYouMean, ReinsError } from "../errors.ts";
import { loadImages } from "../launch/images.ts";
import { type Bridge, buildLaunch } from "../launch/launch.ts";
import { needsBridge, requireHoldable } from "../launch/posture.ts";
import type { LaunchInputs } from "../launch/scope.ts";
import { commandSandbox } from "../sandbox/commands.ts";
import { type ContainedLaunch, contain } from "../sandbox/containment.ts";
import { historyEnv, ownSandboxPaths, reachOf } from "../sandbox/reach.ts";
import { isCrowded } from "../sandbox/toolchains.ts";
import { autoTransports, mainTransport, type SpecEntry } from "../spec/registry.ts";
import type { TransportSpec } from "../spec/schema.gen.ts";
import type { Transport } from "../transport.ts";
import type { ResolvedOptions } from "../types.ts";
import { requireEnabled } from "../util/disabled.ts";
import { gitProgram, inertGitEnv } from "../util/git.ts";
import { ignore } from "../util/timing.ts";
import { chooseModel } from "../vendor/effort.ts";
import { locate } from "../vendor/installation.ts";
import { readInstructions } from "../vendor/instructions.ts";
import { packagedVersion, requireFlags } from "../vendor/probe.ts";
import type { RunContext } from "./context.ts";
import { openHistory } from "./history.ts";

interface Request extends Continuation, Pick<LaunchInputs, "images" | "jsonSchema"> {
  /** Whether to leave the vendor alone: no probe and no catalog. */
  isDry: boolean;
  bridge?: Bridge;
}

export function requireOpen({ closed }: RunContext): void {
  if (closed.aborted) throw new ReinsError("invalid-option", "This Reins instance is closed.");
}

/** The conversation that the options ask for: a new one, the one that `resume` names, or the newest for `continue`. */
export async function conversationFor(
  context: RunContext,
  options: ResolvedOptions,
  kind: { isSession?: boolean; hasHistory?: boolean } = {},
): Promise<Conversation> {
  const { agent, cwd = process.cwd(), fork } = options;
  let { resume } = options;
  if (options.continue && !resume) {
    const where = options.workspace === "copy" ? "anywhere" : "in-place";
    resume = (await (await openHistory(context, options)).list(where, 1))[0]?.sessionRef;
    if (!resume) throw new ReinsError("invalid-option", `${agent} has no stored conversation in ${cwd} to continue.`);
  }
  if (fork && !resume) throw new ReinsError("invalid-option", "fork needs resume or continue.");
  return new Conversation(context.pool, { resume, fork, ...kind });
}

function requireCopyable(cwd: string): void {
  gitProgram(cwd);
  if (isCrowded(cwd, process.env))
    throw new ReinsError(
      "invalid-option",
      `${cwd} holds far more than a project, so it is not copied. Pass a project's folder as cwd.`,
    );
}

async function loadTransport({ transports }: RunContext, name: string, agent: string): Promise<Transport> {
  const transport = await transports.get(name)?.();
  if (transport) return transport;
  const meant = didYouMean(name, [...transports.keys()]);
  throw new ReinsError(
    "unsupported-option",
    `No plugin provides the transport "${name}" of ${agent}.${meant} Register one with createReins({ plugins }).`,
  );
}

/** Looks at the machine and the checkout, builds the launch from what it found, and checks that the vendor can take it. */
async function prepareOn(
  context: RunContext,
  name: string,
  given: ResolvedOptions,
  request: Request,
): Promise<ContainedLaunch> {
  const { spec, isPristine } = context.registry.get(given.agent);
  const section = spec.transports[name] as TransportSpec;
  const transport = await loadTransport(context, name, spec.id);
  if (request.isSession && transport.singleTurn && (!section.options?.resume || given.persist === false)) {
    const why = section.options?.resume ? "with persist: false" : "at all";
    throw new ReinsError(
      "unsupported-option",
      `${spec.id} (transport ${name}) cannot continue a conversation ${why}, so it has no sessions. Use run().`,
    );
  }
  const installation = await locate(spec, section, given, request.parentEnv);
  const { cwd, env, command } = installation;
  const { model, effort } = await chooseModel(installation, section, name, given, !request.isDry);
  const options = { ...given, model, effort, resume: request.resume, fork: request.fork };
  const isIsolated = !(options.projectSettings ?? options.permission === "full");
  const isProvedVersion =
    spec.verified?.version !== undefined && packagedVersion(installation) === spec.verified.version;
  const reach = await reachOf(installation, options);
  const launch = buildLaunch(installation, transport, options, {
    ...request,
    isIsolated,
    isProvedVersion,
    allowRead: reach.allowRead,
    paths: section.options?.paths && (await ownSandboxPaths(installation, reach, options.permission)),
    instructions:
      isIsolated && section.instructions ? readInstructions(section.instructions, cwd, reach.denied?.paths) : "",
    gitEnv: { ...(isIsolated && (await inertGitEnv(cwd, env))), ...historyEnv(reach) },
    extraArgs: [...(context.config.agents?.[spec.id]?.extraArgs ?? []), ...(options.args ?? [])],
  });
  context.budget.admit(launch);
  await transport.check?.();
  if (options.workspace === "copy") requireCopyable(cwd);
  else if (options.baseChanges?.length) throw new ReinsError("invalid-option", 'baseChanges needs workspace: "copy".');
  if (options.check) await commandSandbox(launch, "The check");
  if (options.policy?.commands?.length) await commandSandbox(launch, "policy.commands");
  const contained = await contain(launch, reach);
  const mustProbe = options.probe ?? !(isPristine && isProvedVersion);
  if (command && mustProbe && !request.isDry) await requireFlags(installation, section, launch.draft.flags);
  for (const secret of launch.redactor.secrets) context.secrets.add(secret);
  return contained;
}

/** The transports to try, and why `auto` leaves out any others. */
function candidates(
  { spec, overridden }: SpecEntry,
  { transport = "auto", args }: ResolvedOptions,
): [string[], string?] {
  const names = Object.keys(spec.transports);
  if (transport !== "auto" && names.includes(transport)) return [[transport]];
  if (transport !== "auto") {
    const message = `${spec.id} has no transport "${transport}".${didYouMean(transport, names)} It has: ${names.join(", ")}.`;
    throw new ReinsError("unsupported-option", message, names);
  }
  // Raw arguments and overrides were written for one transport, and another would drop them.
  if (args?.length) return [[mainTransport(spec)], "args are written for that transport. Leave them out"];
  const auto = autoTransports(spec);
  const changed = auto.filter((name) => overridden.has(name));
  if (changed.length === 0) return [auto];
  return [
    changed,
    `${overridden.get(changed[0] as string)} overrides no other. To override every transport, write "*" for its name`,
  ];
}

/** Prepares a conversation's next turn, on the fastest transport that honours every option. */
export async function prepare(
  context: RunContext,
  options: ResolvedOptions,
  conversation: Conversation,
  isDry = false,
): Promise<ContainedLaunch> {
  const entry = context.registry.get(options.agent);
  const { id } = entry.spec;
  if (context.config.agents?.[id]?.enabled === false)
    throw new ReinsError("unknown-agent", `${id} is switched off by agents.${id}.enabled in the config.`);
  requireEnabled();
  requireHoldable(options);
  const hasOwnPlan = Object.values(entry.spec.transports).every((section) => section.options?.plan);
  const served = hasOwnPlan ? { ...options, plan: false } : options;
  const request: Request = {
    ...conversation.continuation(context.budget.usdLeft),
    images: await loadImages(options.images ?? []),
    jsonSchema: options.schema && answerSchema(options.schema).describe(),
    isDry,
    bridge: needsBridge(served) ? await (await import("../bridge/bridge.ts")).openBridge(served, isDry) : undefined,
  };
  const [names, narrowing] = candidates(entry, options);
  const refusals = new Map<string, ReinsError>();
  for (const name of names) {
    try {
      return await prepareOn(context, name, options, request);
    } catch (error) {
      if (!ReinsError.isInstance(error) || error.code === "invalid-option") throw error;
      refusals.set(name, error);
    }
  }
  const untried = Object.keys(entry.spec.transports).filter((name) => !names.includes(name));
  const tries = untried.map((name) => prepareOn(context, name, options, { ...request, isDry: true }).catch(ignore));
  const able = (await Promise.all(tries)).find(Boolean)?.transport.name;
  // A transport that would have honoured the options has the most useful complaint.
  const ordered = [refusals.get(mainTransport(entry.spec)) ?? [], ...refusals.values()].flat();
  const refusal = (ordered.find(({ code }) => code !== "unsupported-option") ?? ordered[0]) as ReinsError;
  const isLeftOut = able && narrowing && autoTransports(entry.spec).includes(able);
  const advice = [
    request.bridge &&
      /\bmcp\b/i.test(refusal.message) &&
      "An agent gets functions, onQuestion, plan and policy.commands as an MCP server.",
    isLeftOut &&
      `The transport ${able} could take this run, but auto keeps to ${names.join(" and ")}, because ${narrowing}.`,
    able && !isLeftOut && `The transport ${able} can take this run: pass transport: "${able}" (--transport ${able}).`,
    !able && refusal.message.includes(`${id} (transport `) && "Change that, or choose another agent.",
  ].filter(Boolean);
  throw advice.length === 0
    ? refusal
    : new ReinsError(refusal.code, [refusal.message, ...advice].join(" "), refusal.supported);
}
