// What a posture, an option or an effort does to a launch, found by building one with it and one without.
import { ReinsError } from "../errors.ts";
import { chooseFragments } from "../launch/choose.ts";
import { shaped } from "../launch/launch.ts";
import { fillScope } from "../launch/scope.ts";
import { type CommandLine, joinFragments } from "../rules/fragments.ts";
import { wideningAgainst } from "../sandbox/containment.ts";
import type { AgentSpec, TransportSpec } from "../spec/schema.gen.ts";
import type { Transport } from "../transport.ts";
import type { AgentOptions, Permission, ResolvedOptions } from "../types.ts";
import { type Fields, isRecord } from "../util/objects.ts";
import { resolveHome } from "../vendor/installation.ts";

const PLACES = {
  cwd: "{cwd}",
  folders: ["{cwd}"],
  checkout: "{cwd}",
  home: "{home}",
  dir: "{dir}",
  tmp: "{tmp}",
  nonce: "{nonce}",
  platform: "linux",
};
const IMAGE = { path: "{image}", mediaType: "image/png", data: "{data}" };

/** Nothing where the launch is refused. */
function launchWith(spec: AgentSpec, name: string, given: AgentOptions): CommandLine | undefined {
  const options = { ...given, agent: spec.id, prompt: "{prompt}" } as ResolvedOptions;
  const installation = {
    spec,
    command: "",
    cwd: "/",
    env: {},
    home: resolveHome(spec, options, {}),
    settings: {},
    machine: {},
    otherSettings: [],
  };
  const inputs = {
    ...{ isSession: false, isFollowUp: true, isProvedVersion: true, isIsolated: options.permission !== "full" },
    ...{
      images: options.images ? [IMAGE] : [],
      jsonSchema: options.schema as Fields,
      instructions: "",
      gitEnv: {},
      extraArgs: [],
      allowRead: [],
    },
  };
  try {
    const { scope, selection, mcp } = fillScope(installation, spec.transports[name] as TransportSpec, options, inputs);
    const fragments = chooseFragments(spec, { name } as Transport, selection);
    const line = joinFragments(fragments, { ...scope, ...PLACES, mcpServers: scope.mcp && shaped(spec, mcp) }, {}, []);
    return options.permission !== "full" && line.enforcedBy === "sandbox" && wideningAgainst(options)
      ? undefined
      : line;
  } catch (error) {
    if (ReinsError.isInstance(error)) return undefined;
    throw error;
  }
}

const fieldsOf = (value: unknown, path: string): [string, string][] =>
  isRecord(value)
    ? Object.entries(value).flatMap(([key, inner]) => fieldsOf(inner, `${path}.${key}`))
    : [[path, JSON.stringify(value)]];

/** Each piece as it is shown, and with its value. Variables and files are only named, since an override may hold a secret. */
function piecesOf({ args, env, files, homeFiles, session, turn }: CommandLine): [shown: string, value: string][] {
  const flags = args
    .join("\0")
    .split(/\0(?=-)/)
    .filter(Boolean)
    .map((flag) => flag.replaceAll("\0", " "));
  const named = (values: Fields, prefix: string): [string, string][] =>
    Object.entries(values).map(([name, value]) => [prefix + name, JSON.stringify(value)]);
  return [
    ...flags.map((flag): [string, string] => [flag.length > 100 ? `${flag.slice(0, 99)}…` : flag, flag]),
    ...named(env, "$"),
    ...named(files, "{dir}/"),
    ...named(homeFiles, "{home}/"),
    ...fieldsOf(session, "session"),
    ...fieldsOf(turn, "turn"),
  ];
}

function added(line: CommandLine, ...others: (CommandLine | undefined)[]): string[] {
  const known = others.flatMap((other) => (other ? [piecesOf(other).map(String)] : []));
  return piecesOf(line).flatMap((piece) =>
    known.length > 0 && known.every((each) => each.includes(String(piece))) ? [] : piece[0],
  );
}

export interface Effect {
  pieces: string[];
  /** The postures under which it is taken. */
  postures: Permission[];
  /** The options that it needs beside it. */
  needs: string[];
}

const COMPANY: AgentOptions[] = [
  {},
  { model: "{model}" },
  { model: "{model}", apiKey: "{apiKey}" },
  { model: "{model}", baseUrl: "https://endpoint" },
  { model: "openai/{model}", baseUrl: "https://endpoint" },
];

const posturesOf = (spec: AgentSpec, name: string): Permission[] =>
  Object.keys(spec.transports[name]?.permissions ?? {}) as Permission[];

/** Nothing where the transport refuses it under every posture. */
export function effectOf(spec: AgentSpec, name: string, options: AgentOptions): Effect | undefined {
  for (const company of COMPANY) {
    const under = (permission: Permission, own: AgentOptions): CommandLine | undefined =>
      launchWith(spec, name, { ...company, ...own, permission });
    const postures = posturesOf(spec, name).filter((permission) => under(permission, options));
    const shown = postures.find((permission) => permission === "read-only") ?? postures[0];
    // `full` asks about nothing, so it takes `onApproval` on any transport.
    if (!shown || (options.onApproval && postures.every((each) => each === "full"))) continue;
    const without = under(shown, {}) ?? launchWith(spec, name, { permission: shown });
    const needs = Object.keys(company).filter((option) => !(option in options));
    return { pieces: added(under(shown, options) as CommandLine, without), postures, needs };
  }
  return undefined;
}

/** What sets one posture apart from the others. */
export function postureEffect(spec: AgentSpec, name: string, permission: Permission): string[] {
  for (const company of COMPANY) {
    const under = (each: Permission): CommandLine | undefined =>
      launchWith(spec, name, { ...company, permission: each });
    const line = under(permission);
    if (line)
      return added(
        line,
        ...posturesOf(spec, name)
          .filter((each) => each !== permission)
          .map(under),
      );
  }
  return [];
}
