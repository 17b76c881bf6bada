import { autoTransports, verification } from "../spec/registry.ts";
import type { AgentSpec, Posture, TransportSpec } from "../spec/schema.gen.ts";
import { type AgentOptions, EFFORTS, PERMISSIONS, type Permission } from "../types.ts";
import { type Effect, effectOf, postureEffect } from "./effects.ts";
import { blocks, code, codes, prose, table } from "./markdown.ts";

/** Where a spec comes from, and what config adds to its launch. */
export interface Origin {
  sources: string[];
  extraArgs?: string[];
}

/** A sample of each option, under the name that a caller uses. */
const SAMPLES: Record<string, (spec: AgentSpec) => AgentOptions> = {
  model: () => ({ model: "{model}" }),
  resume: () => ({ resume: "{resume}" }),
  fork: () => ({ resume: "{resume}", fork: true }),
  "persist: false": () => ({ persist: false }),
  systemPrompt: () => ({ systemPrompt: "{systemPrompt}" }),
  appendSystemPrompt: () => ({ appendSystemPrompt: "{appendSystemPrompt}" }),
  images: () => ({ images: ["{image}"] }),
  mcp: () => ({ mcp: { NAME: { command: "{command}" } } }),
  baseUrl: () => ({ baseUrl: "https://endpoint" }),
  apiKey: () => ({ apiKey: "{apiKey}" }),
  "tools.allow": (spec) => ({ tools: { allow: shellRule(spec) } }),
  "tools.deny": (spec) => ({ tools: { deny: shellRule(spec) } }),
  "tools.approve": (spec) => ({ tools: { approve: shellRule(spec) } }),
  onApproval: () => ({ onApproval: () => true }),
};
const COMPARED = ["resume", "fork", "systemPrompt", "images", "mcp", "baseUrl", "onApproval"] as const;
const ABSENT = "–";
const LEGEND =
  "`vendor`: the CLI holds the posture by its own means. `both`: it decides each write and command, and the OS sandbox limits what it reads. `sandbox`: the OS sandbox holds the posture. Without an OS sandbox these two are refused.";

const yesOr = (value: unknown): string => (value ? "yes" : ABSENT);

const shellRule = ({ verify, tools }: AgentSpec): string[] => [
  verify?.shellRule ?? verify?.shell?.name ?? tools?.execute?.[0] ?? "{tool}",
];

/** The postures under which an option is refused, where there are any. */
function exceptions(sections: TransportSpec[], effects: (Effect | undefined)[]): string {
  const isRefused = (name: Permission): boolean =>
    sections.some(({ permissions }) => permissions?.[name]) &&
    !effects.some((effect) => effect?.postures.includes(name));
  const refusing = codes(PERMISSIONS.filter(isRefused));
  return refusing && `not under ${refusing}`;
}

function describeEffect(section: TransportSpec, effect: Effect | undefined): string {
  if (!effect) return ABSENT;
  const needs = effect.needs.length > 0 && `with ${codes(effect.needs)}`;
  return [codes(effect.pieces) || "yes", needs, exceptions([section], [effect])].filter(Boolean).join("; ");
}

function holder(permission: Permission, posture: Posture | undefined): string {
  if (!posture) return ABSENT;
  return permission === "full" ? "yes" : (posture.enforcedBy ?? "sandbox");
}

function efforts({ variants }: AgentSpec, sections: TransportSpec[]): string {
  const levels = codes(EFFORTS.filter((level) => sections.some(({ effort }) => effort?.[level])));
  const byId = variants && sections.some(({ models }) => models !== false) && "by model id";
  return [levels, byId].filter(Boolean).join("; ") || ABSENT;
}

function facts(spec: AgentSpec, { sources, extraArgs }: Origin): string {
  const rows = {
    Agent: code(spec.id),
    Binary: spec.binary && code(spec.binary),
    Install: spec.install && code(spec.install),
    Verified: [verification(spec), spec.verified?.documented].filter(Boolean).map(prose).join(": "),
    Spec: sources.some((source) => source !== "built-in") && codes(sources),
    "Extra arguments": extraArgs?.length && code(extraArgs.join(" ")),
    "Sign in": spec.login && code(spec.login),
    "Key variables": codes(spec.env?.keys),
    "Also inherits": codes(spec.env?.pass),
    Home: spec.home && codes([spec.home.env ?? [], spec.home.default].flat()),
    "Checkout paths that execute": codes(spec.executes),
    "Model list": yesOr(spec.models ?? Object.values(spec.transports).some(({ models }) => models)),
    History: yesOr(spec.history),
    "Plan limits": yesOr(spec.limits),
  };
  return table(
    ["Fact", "Value"],
    Object.entries(rows).flatMap(([name, value]) => (value ? [[name, value]] : [])),
  );
}

export function vendorPage(spec: AgentSpec, origin: Origin): string {
  const [names, sections] = [Object.keys(spec.transports), Object.values(spec.transports)];
  const row = (title: string, cell: (section: TransportSpec, transport: string) => string): string[] => [
    title,
    ...Object.entries(spec.transports).map(([transport, section]) => cell(section, transport)),
  ];
  const optionRow = (title: string, options: AgentOptions): string[] =>
    row(code(title), (section, transport) => describeEffect(section, effectOf(spec, transport, options)));
  const transports = Object.entries(spec.transports).map(([name, section]) => [
    code(name),
    code(
      [section.binary ?? spec.binary ?? [], section.args ?? []]
        .flat()
        .join(" ")
        .replace(/\{vars\.[^}]*\}/g, "…"),
    ),
    yesOr(autoTransports(spec).includes(name)),
    prose(section.note),
  ]);
  const postures = PERMISSIONS.map((name) =>
    row(code(name), ({ permissions }, transport) =>
      [holder(name, permissions?.[name]), codes(postureEffect(spec, transport, name)), prose(permissions?.[name]?.note)]
        .filter(Boolean)
        .join(". "),
    ),
  );
  const options = [
    ...Object.entries(SAMPLES).map(([name, sample]) => optionRow(name, sample(spec))),
    row(code("schema"), (section) => (section.options?.schema ? "by the vendor" : "by instruction")),
    row(code("effort"), (section) => efforts(spec, [section])),
    ...EFFORTS.filter((effort) => sections.some((section) => section.effort?.[effort])).map((effort) =>
      optionRow(`effort: ${effort}`, { effort }),
    ),
  ];
  const tools = Object.entries(spec.tools ?? {}).map(([kind, own]) => [code(kind), codes(own)]);
  const unchecked = Object.entries(spec.verify?.notCheckable ?? {}).map(
    ([check, reason]) => `- \`reins verify\` cannot check ${code(check)}: ${prose(reason)}`,
  );
  const blind = Object.entries(spec.verify?.blindSpots ?? {}).map(([check, effect]) => [code(check), prose(effect)]);
  const notes = [...(spec.notes ?? []).map((note) => `- ${prose(note)}`), ...unchecked].join("\n");
  return blocks(
    `# ${prose(spec.name)}`,
    facts(spec, origin),
    notes && blocks("## Notes", notes),
    blind.length > 0 && blocks("## Blind spots", table(["Fault of the model", "What happens"], blind)),
    "## Transports",
    table(["Transport", "Base command", "In `auto`", "Note"], transports),
    "## Postures",
    table(["Posture", ...names.map(code)], postures),
    LEGEND,
    "## Options",
    table(["Option", ...names.map(code)], options),
    `An option marked ${ABSENT} is refused. A cell has the flags that it adds, and names the variables, files and settings of the plugin that it changes.`,
    tools.length > 0 && blocks("## Tools", table(["Kind", "Names"], tools)),
  );
}

export function comparisonPage(specs: AgentSpec[]): string {
  const rows = (cells: (spec: AgentSpec, sections: TransportSpec[]) => string[]): string[][] =>
    specs.map((spec) => {
      const sections = autoTransports(spec).flatMap((name) => spec.transports[name] ?? []);
      return [`[${prose(spec.name)}](${spec.id}.md)`, ...cells(spec, sections)];
    });
  const postures = rows((spec, sections) => [
    code(spec.id),
    prose(verification(spec)),
    codes(Object.keys(spec.transports)),
    ...PERMISSIONS.map((name) => {
      const held = sections.flatMap(({ permissions }) => permissions?.[name] ?? []);
      return holder(name, held.find(({ enforcedBy }) => enforcedBy === "vendor") ?? held[0]);
    }),
  ]);
  const options = rows((spec, sections) => [
    ...COMPARED.map((name) => {
      const effects = autoTransports(spec).map((transport) => effectOf(spec, transport, SAMPLES[name]?.(spec) ?? {}));
      return effects.some(Boolean) ? exceptions(sections, effects) || "yes" : ABSENT;
    }),
    efforts(spec, sections),
  ]);
  return blocks(
    "# Vendors",
    'The tables show what the transports in `auto` offer. A spec that is "documented only" has never run on the real binary.',
    "## Postures",
    table(["Vendor", "Agent", "Verified", "Transports", ...PERMISSIONS.map(code)], postures),
    LEGEND,
    "## Options",
    table(["Vendor", ...COMPARED.map(code), code("effort")], options),
  );
}
