import { ReinsError } from "../errors.ts";
import { BRIDGE } from "../events/bridge-calls.ts";
import { Redactor, secretsIn } from "../events/secrets.ts";
import { compileCondition } from "../rules/expressions.ts";
import { type ChosenFragment, type CommandLine, joinFragments } from "../rules/fragments.ts";
import { expand, type Scope } from "../rules/template.ts";
import type { AgentSpec, TransportSpec } from "../spec/schema.gen.ts";
import type { ImageFile, Transport } from "../transport.ts";
import type { EventBody, McpServer, ResolvedOptions } from "../types.ts";
import { type Fields, mapValues, memoize } from "../util/objects.ts";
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
  readonly bridge?: Bridge;
  /** Whether more turns are to follow. */
  readonly isSession: boolean;
  readonly template: Template;
  /** The command line with `{dir}` left standing: to show, and to compare with another. */
  readonly draft: CommandLine;
  readonly redactor: Redactor;
  /** The variable whose key pays for the run. */
  readonly keyVariable?: string;
}

/** Reins' own MCP server, as a launch has it. `dir` is a process's own folder. */
export interface Bridge {
  toolNames: string[];
  serverIn(dir: string): McpServer;
  /** Serves that process's calls for one turn. Returns the way to end that, and the calls under way. */
  attend(dir: string, turn: BridgeTurn): () => Promise<void>;
}

export interface BridgeTurn {
  launch: Launch;
  signal: AbortSignal;
  report(event: EventBody): void;
  /** The vendor's silence is no fault while it waits for this. */
  excusing<T>(wait: Promise<T>): Promise<T>;
}

/** The MCP servers of a process, which has a token of its own for the bridge. */
export function mcpIn({ mcp, bridge }: Pick<Launch, "mcp" | "bridge">, dir: string): Record<string, McpServer> {
  return bridge ? { ...mcp, [BRIDGE]: bridge.serverIn(dir) } : mcp;
}

export function shaped({ mcpShape = {} }: AgentSpec, servers: Record<string, McpServer>): Fields {
  return mapValues(servers, (given, name) => {
    const server = { ...given, type: given.type ?? "stdio" };
    const shape = mcpShape[server.type] ?? (server.type === "sse" ? mcpShape.http : undefined);
    return { ...((shape ? expand(shape, { server }) : server) as Fields), ...(name === BRIDGE && mcpShape.bridge) };
  });
}

/** What a command line is made of, but for the process's own folder. */
interface Template {
  fragments: ChosenFragment[];
  scope: Scope;
  env: Record<string, string>;
  extraArgs: string[];
}

function fill(launch: Omit<Launch, "draft" | "redactor">, dir: string): CommandLine {
  const { template, images, bridge } = launch;
  const { spec, home } = launch.installation;
  const homePath = home?.isOverlaid ? overlayHome(dir) : home?.path;
  const env = { ...template.env };
  if (home?.isOverlaid) env[homeVariable(spec)] = homePath as string;
  if (spec.home?.mirror) env[spec.home.mirror.env] = mirrorFolder(dir);
  const places = {
    dir,
    tmp: ownTemp(dir),
    home: homePath,
    images: images.length > 0 ? imagesIn(dir, images) : undefined,
    ...(bridge && { mcp: mcpIn(launch, dir) }),
    mcpServers: template.scope.mcp && shaped(spec, mcpIn(launch, dir)),
  };
  return joinFragments(template.fragments, { ...template.scope, ...places }, env, template.extraArgs);
}

const filledFor = memoize((_: Launch) => new Map<string, CommandLine>());

/** The command line for a process whose own folder is `dir`. */
export function commandLineIn(launch: Launch, dir: string): CommandLine {
  const known = filledFor(launch);
  if (!known.has(dir)) known.set(dir, fill(launch, dir));
  return known.get(dir) as CommandLine;
}

/** A proxy cannot reach this machine's loopback, and must not see the bridge's token. */
function bypassingProxy(env: Record<string, string>): Record<string, string> {
  const direct = [env.no_proxy ?? env.NO_PROXY, "127.0.0.1"].filter(Boolean).join(",");
  return Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name)) && !direct.startsWith("*")
    ? { NO_PROXY: direct, no_proxy: direct }
    : {};
}

/** Refuses what the transport cannot honour. */
export function buildLaunch(
  installation: Installation,
  transport: Transport,
  options: ResolvedOptions,
  inputs: LaunchInputs & { bridge?: Bridge },
): Launch {
  const { spec } = installation;
  const { images, isSession, gitEnv, extraArgs, bridge } = inputs;
  const written = spec.transports[transport.name] as TransportSpec;
  const servers = mcpIn({ mcp: options.mcp ?? {}, bridge }, "{dir}");
  const { scope, selection, prompt, mcp } = fillScope(installation, written, { ...options, mcp: servers }, inputs);
  const section = compileCondition(written.warm ?? {})(scope) ? written : { ...written, warm: undefined };
  const fragments = chooseFragments(spec, transport, selection);
  const env = { ...installation.env, ...gitEnv, ...(bridge && bypassingProxy(installation.env)) };
  const template = { fragments, scope, env, extraArgs };
  const parts = { installation, transport, section, options, prompt, images, mcp, bridge, isSession, template };
  const draft = fill(parts, "{dir}");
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
  return { ...parts, draft, redactor, keyVariable };
}
