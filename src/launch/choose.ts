import { ReinsError } from "../errors.ts";
import type { ChosenFragment } from "../rules/fragments.ts";
import type { AgentSpec, Fragment, Part, TransportSpec } from "../spec/schema.gen.ts";
import type { Transport } from "../transport.ts";
import type { Effort, Permission } from "../types.ts";

export type OptionName = keyof NonNullable<TransportSpec["options"]>;

/** Which of a transport's fragments a run calls for. */
export interface Selection {
  permission: Permission;
  isolated: boolean;
  effort?: Effort;
  /** Options that must be honoured. */
  required: OptionName[];
  /** Options that Reins handles itself where the spec has no fragment. */
  optional: OptionName[];
}

const PUBLIC_NAMES: Partial<Record<OptionName, string>> = {
  allowTools: "tools.allow",
  denyTools: "tools.deny",
  approveTools: "tools.approve",
  allowRead: "policy.allowRead",
  persist: "persist: false",
  urlQuery: "a query in baseUrl",
};
const PROMPT_ON_STDIN: Fragment = { stdin: "{prompt}" };

/** The fragments of one launch, in order. Refuses what the transport cannot honour. */
export function chooseFragments(
  spec: AgentSpec,
  { name: transport, rulesOnly }: Transport,
  selection: Selection,
): ChosenFragment[] {
  const section = spec.transports[transport] as TransportSpec;
  const { options = {}, permissions = {}, effort: efforts = {}, prompt = "stdin" } = section;
  const who = `${spec.id} (transport ${transport})`;
  const posture = permissions[selection.permission];
  if (!posture) {
    const held = Object.keys(permissions).join(", ") || "none at all";
    throw new ReinsError(
      "uncontained",
      `${who} cannot hold the posture "${selection.permission}". Its postures are: ${held}.`,
    );
  }
  const refused = selection.required.find((name) => !options[name]);
  if (refused)
    throw new ReinsError("unsupported-option", `${who} does not support ${PUBLIC_NAMES[refused] ?? refused}.`);
  const wanted: string[] = [...selection.required, ...selection.optional];
  const chosen: [string, Part | undefined | false][] = [
    ["its settings", section],
    [
      `the posture ${selection.permission}`,
      { ...posture, enforcedBy: posture.enforcedBy === "vendor" ? undefined : (posture.enforcedBy ?? "sandbox") },
    ],
    ["its isolation", selection.isolated && (section.isolated ?? { hide: spec.executes })],
    ...Object.entries(options).filter(([name]) => wanted.includes(name)),
    ["effort", selection.effort && efforts[selection.effort]],
    ["prompt", prompt === "stdin" ? rulesOnly && PROMPT_ON_STDIN : prompt],
  ];
  return chosen.flatMap(([label, part]) => (part ? [{ label, part }] : []));
}
