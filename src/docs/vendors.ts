import { autoTransports, verification } from "../spec/registry.ts";
import type { AgentSpec, Posture, TransportSpec } from "../spec/schema.gen.ts";
import { EFFORTS, PERMISSIONS, type Permission } from "../types.ts";
import { blocks, code, codes, prose, table } from "./markdown.ts";

type Option = keyof NonNullable<TransportSpec["options"]>;

/** The spec's options under the names that a caller uses. */
const OPTIONS: [Option, string][] = [
  ["model", "model"],
  ["resume", "resume"],
  ["fork", "fork"],
  ["persist", "persist: false"],
  ["systemPrompt", "systemPrompt"],
  ["appendSystemPrompt", "appendSystemPrompt"],
  ["images", "images"],
  ["mcp", "mcp"],
  ["baseUrl", "baseUrl"],
  ["apiKey", "apiKey"],
  ["allowTools", "tools.allow"],
  ["denyTools", "tools.deny"],
  ["approveTools", "tools.approve"],
  ["onApproval", "onApproval"],
];
const COMPARED: Option[] = ["resume", "fork", "systemPrompt", "images", "mcp", "baseUrl", "onApproval"];
const ABSENT = "–";
const LEGEND =
  "`vendor`: the CLI holds the posture by its own means. `both`: it decides each write and command, and the OS sandbox limits what it reads. `sandbox`: the OS sandbox holds the posture. Without an OS sandbox these two are refused.";

const yesOr = (value: unknown): string => (value ? "yes" : ABSENT);

function holder(permission: Permission, posture: Posture | undefined): string {
  if (!posture) return ABSENT;
  return permission === "full" ? "yes" : (posture.enforcedBy ?? "sandbox");
}

function efforts({ variants }: AgentSpec, sections: TransportSpec[]): string {
  const levels = codes(EFFORTS.filter((level) => sections.some(({ effort }) => effort?.[level])));
  const byId = variants && sections.some(({ models }) => models !== false) && "by model id";
  return [levels, byId].filter(Boolean).join("; ") || ABSENT;
}

function facts(spec: AgentSpec, sources: string[]): string {
  const rows = {
    Agent: code(spec.id),
    Binary: spec.binary && code(spec.binary),
    Install: spec.install && code(spec.install),
    Verified: [verification(spec), spec.verified?.documented].filter(Boolean).map(prose).join(": "),
    Spec: sources.some((source) => source !== "built-in") && codes(sources),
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

export function vendorPage(spec: AgentSpec, sources: string[]): string {
  const [names, sections] = [Object.keys(spec.transports), Object.values(spec.transports)];
  const row = (name: string, cell: (section: TransportSpec) => string): string[] => [name, ...sections.map(cell)];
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
    row(code(name), ({ permissions }) =>
      [holder(name, permissions?.[name]), prose(permissions?.[name]?.note)].filter(Boolean).join(". "),
    ),
  );
  const options = [
    ...OPTIONS.map(([option, name]) => row(code(name), (section) => yesOr(section.options?.[option]))),
    row(code("schema"), (section) => (section.options?.schema ? "by the vendor" : "by instruction")),
    row(code("effort"), (section) => efforts(spec, [section])),
  ];
  const unchecked = Object.entries(spec.verify?.notCheckable ?? {}).map(
    ([check, reason]) => `- \`reins verify\` cannot check ${code(check)}: ${prose(reason)}`,
  );
  const blind = Object.entries(spec.verify?.blindSpots ?? {}).map(([check, effect]) => [code(check), prose(effect)]);
  const notes = [...(spec.notes ?? []).map((note) => `- ${prose(note)}`), ...unchecked].join("\n");
  return blocks(
    `# ${prose(spec.name)}`,
    facts(spec, sources),
    notes && blocks("## Notes", notes),
    blind.length > 0 && blocks("## Blind spots", table(["Fault of the model", "What happens"], blind)),
    "## Transports",
    table(["Transport", "Base command", "In `auto`", "Note"], transports),
    "## Postures",
    table(["Posture", ...names.map(code)], postures),
    LEGEND,
    "## Options",
    table(["Option", ...names.map(code)], options),
    `An option marked ${ABSENT} is refused.`,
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
    ...COMPARED.map((name) => yesOr(sections.some((section) => section.options?.[name]))),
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
