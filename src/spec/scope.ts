import { EFFORTS, PERMISSIONS } from "../types.ts";

type Words<Text extends string> = Text extends `${infer First} ${infer Rest}` ? First | Words<Rest> : Text;

const OPTIONS =
  "prompt permission effort model provider resume sessionRef systemPrompt appendSystemPrompt instructions images schema mcp mcpServers bridge baseUrl apiUrl urlQuery apiKey keyVariable budgetUsd timeoutSeconds";
const RULES = "allowTools denyTools denyRules approveTools approveToolNames approveRules onApproval allowRead paths";
const SURROUNDINGS =
  "agent cwd folders checkout home dir tmp platform settings otherSettings machine inherited nonce vars";
const FLAGS = "fork persist projectSettings isolated homeTrusts homeMoved ownHome provedVersion";

/** What a fragment's placeholders and conditions can name. */
export type ScopeName = Words<typeof OPTIONS | typeof RULES | typeof SURROUNDINGS | typeof FLAGS>;

export const SCOPE_NAMES: string[] = [OPTIONS, RULES, SURROUNDINGS, FLAGS].flatMap((names) => names.split(" "));

/** The values of those that have few. */
export const SCOPE_VALUES: Record<string, readonly unknown[]> = {
  permission: PERMISSIONS,
  effort: EFFORTS,
  platform: ["linux", "darwin", "win32"],
  onApproval: [true],
  ...Object.fromEntries(FLAGS.split(" ").map((name) => [name, [true, false]])),
};
