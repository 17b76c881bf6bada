import { ReinsError } from "../errors.ts";
import { Redactor, secretsIn } from "../events/secrets.ts";
import { type ChosenFragment, type CommandLine, joinFragments } from "../rules/fragments.ts";
import type { Scope } from "../rules/template.ts";
import type { TransportSpec } from "../spec/schema.gen.ts";
import type { ImageFile, Transport } from "../transport.ts";
import type { McpServer, ResolvedOptions } from "../types.ts";
import { memoize } from "../util/objects.ts";
import { keyVariableOf } from "../vendor/environment.ts";
import { homeVariable, type Installation, secretsOf } from "../vendor/installation.ts";
import { chooseFragments } from "./choose.ts";
import { mirrorFolder, overlayHome, ownTemp } from "./files.ts";
import { imagesIn } from "./images.ts";
import { fillScope, type LaunchInputs, NO_KEY } from "./scope.ts";
import { requireKnownTools } from "./tool-rules.ts";

/** How one turn is started and what it is sent. It is data: to build one starts nothing and changes nothing. */
export interface Launch {
  readonly installation: Installation;
  readonly transport: Transport;
  readonly section: TransportSpec;
  readonly options: ResolvedOptions;
  /** The prompt as the vendor gets it. */
  readonly prompt: string;
  readonly images: ImageFile[];
  readonly mcp: Record<string, McpServer>;
  /** Whether more turns are to follow. */
  readonly isSession: boolean;
  readonly template: Template;
  /** The command line with `{dir}` left standing: to show, and to compare with another. */
  readonly draft: CommandLine;
  readonly redactor: Redactor;
  /** The variable whose key pays for the run. */
  readonly keyVariable?: string;
}

/** What a command line is made of, but for the process's own folder. */
interface Template {
  fragments: ChosenFragment[];
  scope: Scope;
  env: Record<string, string>;
  extraArgs: string[];
}

function fill({ spec, home }: Installation, template: Template, images: ImageFile[], dir: string): CommandLine {
  const homePath = home?.isOverlaid ? overlayHome(dir) : home?.path;
  const env = { ...template.env };
  if (home?.isOverlaid) env[homeVariable(spec)] = homePath as string;
  if (spec.home?.mirror) env[spec.home.mirror.env] = mirrorFolder(dir);
  const places = {
    dir,
    tmp: ownTemp(dir),
    home: homePath,
    images: images.length > 0 ? imagesIn(dir, images) : undefined,
  };
  return joinFragments(template.fragments, { ...template.scope, ...places }, env, template.extraArgs);
}

const filledFor = memoize((_: Launch) => new Map<string, CommandLine>());

/** The command line for a process whose own folder is `dir`. */
export function commandLineIn(launch: Launch, dir: string): CommandLine {
  const known = filledFor(launch);
  if (!known.has(dir)) known.set(dir, fill(launch.installation, launch.template, launch.images, dir));
  return known.get(dir) as CommandLine;
}

/** Refuses what the transport cannot honour. */
export function buildLaunch(
  installation: Installation,
  transport: Transport,
  options: ResolvedOptions,
  inputs: LaunchInputs,
): Launch {
  const { spec } = installation;
  const { images, isSession, gitEnv, extraArgs } = inputs;
  const section = spec.transports[transport.name] as TransportSpec;
  const { scope, selection, prompt, mcp } = fillScope(installation, section, options, inputs);
  const fragments = chooseFragments(spec, transport, selection);
  const template = { fragments, scope, env: { ...installation.env, ...gitEnv }, extraArgs };
  const draft = fill(installation, template, images, "{dir}");
  const password = options.baseUrl && new URL(options.baseUrl).password;
  if (password && draft.args.some((arg) => arg.includes(`:${password}@`))) {
    throw new ReinsError(
      "unsupported-option",
      `${spec.id} takes baseUrl as an argument, where others could read its password. Pass apiKey instead.`,
    );
  }
  requireKnownTools(spec, options);
  const redactor = new Redactor([...secretsOf(installation, options), ...secretsIn(draft.env)]);
  const keyVariable = scope.apiKey === NO_KEY ? undefined : keyVariableOf(spec, draft.env);
  return {
    installation,
    transport,
    section,
    options,
    prompt,
    images,
    mcp,
    isSession,
    template,
    draft,
    redactor,
    keyVariable,
  };
}
