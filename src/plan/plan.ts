import { answerSchema } from "../answer/schema.ts";
import { chooseModel } from "../catalog/effort.ts";
import { packagedVersion, requireFlags } from "../catalog/probe.ts";
import { didYouMean, ReinsError } from "../errors.ts";
import { chooseFragments } from "../launch/choose.ts";
import { keyVariableOf } from "../launch/environment.ts";
import { mirrorFolder, overlayHome, ownTemp } from "../launch/files.ts";
import { type Joined, joinFragments } from "../launch/fragments.ts";
import { imagesIn, loadImages } from "../launch/images.ts";
import { homeVariable, locate, type Site, secretsOf } from "../launch/site.ts";
import { requireKnownTools } from "../launch/tool-rules.ts";
import { type Extras, gatherValues, NO_KEY, type Values } from "../launch/values.ts";
import { type Containment, contain } from "../sandbox/containment.ts";
import { ownSandboxPaths, reachOf } from "../sandbox/reach.ts";
import { gitPathsIn } from "../sandbox/repositories.ts";
import { autoTransports, type SpecEntry } from "../spec/registry.ts";
import type { TransportSpec } from "../spec/schema.gen.ts";
import { Redactor, secretsIn } from "../stream/secrets.ts";
import type { Transport } from "../transport.ts";
import type { RunOptions } from "../types.ts";
import { inertGitEnv } from "../util/git.ts";
import type { PlanContext } from "./context.ts";

/** All that is decided about one turn before anything starts. */
export interface Plan {
  options: Partial<RunOptions>;
  site: Site;
  transport: Transport;
  section: TransportSpec;
  values: Values;
  containment?: Containment;
  /** The repositories under `cwd`, where a sandbox lets the run write there. */
  gitPaths?: string[];
  redactor: Redactor;
  keyVariable?: string;
  /** The launch for a process whose own folder is `dir`. */
  launchIn(dir: string): Joined;
  /** The launch with `{dir}` left standing: to show, and to compare with another. */
  draft: Joined;
}

export interface PlanNeeds extends Pick<Extras, "budgetUsd" | "isFollowUp"> {
  /** What the vendor inherits from. Default: this process's environment. */
  parentEnv?: NodeJS.ProcessEnv;
  /** Whether more turns are to follow. */
  isSession?: boolean;
  /** Whether to leave the vendor alone: no probe and no catalog. */
  isDry?: boolean;
}

async function planOn(
  context: PlanContext,
  entry: SpecEntry,
  name: string,
  options: Partial<RunOptions>,
  needs: PlanNeeds & Extras,
): Promise<Plan> {
  const { spec } = entry;
  const section = spec.transports[name] as TransportSpec;
  const transport = await context.transports.get(name)?.();
  if (!transport) {
    const meant = didYouMean(name, [...context.transports.keys()]);
    throw new ReinsError(
      "unsupported-option",
      `No plugin provides the transport "${name}" of ${spec.id}.${meant} Register one with createReins({ plugins }).`,
    );
  }
  if (needs.isSession && name === "cli" && (!section.options?.resume || options.persist === false)) {
    const why = section.options?.resume ? "with persist: false" : "at all";
    throw new ReinsError(
      "unsupported-option",
      `${spec.id} (transport cli) cannot continue a conversation ${why}, so it has no sessions. Use run().`,
    );
  }
  const site = await locate(spec, section, options, needs.parentEnv);
  const asked = <T>(value: T | "default"): T | undefined => (value === "default" ? undefined : value);
  const choice = await chooseModel(
    site,
    name,
    { model: asked(options.model), effort: asked(options.effort) },
    !needs.isDry,
  );
  const reach = reachOf(site, options);
  const takesPaths = Boolean(section.options?.paths) && options.permission !== "full";
  let gitPaths = takesPaths && options.permission === "edit" ? await gitPathsIn(site.cwd) : undefined;
  const isProvedVersion = spec.verified?.version !== undefined && packagedVersion(site) === spec.verified.version;
  const paths = takesPaths ? ownSandboxPaths(site, reach, gitPaths) : undefined;
  const extras = { ...needs, isProvedVersion, allowRead: reach.allowRead, paths };
  const values = gatherValues(site, section, { ...options, ...choice, effort: choice.effort }, extras);
  const chosen = chooseFragments(spec, name, values.wants);
  await transport.check?.();

  const env = values.wants.isolated ? { ...site.env, ...(await inertGitEnv(site.cwd, site.env)) } : site.env;
  const extraArgs = [...(context.config.agents?.[spec.id]?.extraArgs ?? []), ...(options.args ?? [])];
  const launchIn = (dir: string): Joined => {
    const home = site.home?.isOverlaid ? overlayHome(dir) : site.home?.path;
    const base = { ...env };
    if (site.home?.isOverlaid) base[homeVariable(spec)] = home as string;
    if (spec.home?.mirror) base[spec.home.mirror.env] = mirrorFolder(dir);
    const images = values.images.length > 0 ? imagesIn(dir, values.images) : undefined;
    return joinFragments(chosen, { ...values.scope, dir, tmp: ownTemp(dir), home, images }, base, extraArgs);
  };
  const draft = launchIn("{dir}");
  const password = options.baseUrl && new URL(options.baseUrl).password;
  if (password && draft.args.some((arg) => arg.includes(`:${password}@`))) {
    throw new ReinsError(
      "unsupported-option",
      `${spec.id} takes baseUrl as an argument, where others could read its password. Pass apiKey instead.`,
    );
  }
  requireKnownTools(spec, options);
  const fixedArgs = [...(section.args ?? []).map(String), ...extraArgs];
  const containment = await contain(site, draft, { options, reach, takesPaths, fixedArgs });
  const mayWrite = options.permission === "edit" || options.onApproval || options.tools;
  if (containment?.permission === "edit" && mayWrite) gitPaths ??= await gitPathsIn(site.cwd);
  const isProved = entry.isPristine && isProvedVersion;
  if (site.command && !needs.isDry && (options.probe ?? !isProved)) await requireFlags(site, section, draft.flags);

  const secrets = [...secretsOf(site, options), ...secretsIn(draft.env)];
  for (const secret of secrets) context.secrets.add(secret);
  const redactor = new Redactor(secrets);
  return {
    options,
    site,
    transport,
    section,
    values,
    containment,
    gitPaths,
    redactor,
    keyVariable: values.scope.apiKey === NO_KEY ? undefined : keyVariableOf(spec, draft.env),
    launchIn,
    draft,
  };
}

function candidates({ spec, overridden }: SpecEntry, { transport = "auto", args }: Partial<RunOptions>): string[] {
  const names = Object.keys(spec.transports);
  if (transport !== "auto") {
    if (names.includes(transport)) return [transport];
    throw new ReinsError(
      "unsupported-option",
      `${spec.id} has no transport "${transport}".${didYouMean(transport, names)} It has: ${names.join(", ")}.`,
      names,
    );
  }
  // Raw arguments and overrides were written for one transport, and another would drop them.
  if (args?.length && spec.transports.cli) return ["cli"];
  const auto = autoTransports(spec);
  const honouring = auto.filter((name) => overridden.includes(name));
  return honouring.length > 0 ? honouring : auto;
}

/** Plans a turn on the fastest transport that honours every option. `options` have their defaults applied. */
export async function makePlan(context: PlanContext, options: Partial<RunOptions>, needs: PlanNeeds): Promise<Plan> {
  const entry = context.registry.get(options.agent);
  if (context.config.agents?.[entry.spec.id]?.enabled === false) {
    throw new ReinsError(
      "unknown-agent",
      `${entry.spec.id} is switched off by agents.${entry.spec.id}.enabled in the config.`,
    );
  }
  if (options.fork && !options.resume) throw new ReinsError("invalid-option", "fork needs resume or continue.");
  const images = await loadImages(options.images ?? []);
  const jsonSchema = options.schema && answerSchema(options.schema).describe();
  const refusals = new Map<string, ReinsError>();
  for (const name of candidates(entry, options)) {
    try {
      return await planOn(context, entry, name, options, { ...needs, images, jsonSchema });
    } catch (error) {
      if (!ReinsError.isInstance(error) || error.code === "invalid-option") throw error;
      refusals.set(name, error);
    }
  }
  // A transport that would have honoured the options has the most useful complaint.
  const ordered = [refusals.get("cli") ?? [], ...refusals.values()].flat();
  throw ordered.find(({ code }) => code !== "unsupported-option") ?? ordered[0];
}
