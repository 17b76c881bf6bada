import { MASK } from "../events/secrets.ts";
import { describeLaunch } from "../launch/dry-run.ts";
import type { Launch } from "../launch/launch.ts";
import type { ContainedLaunch } from "../sandbox/containment.ts";
import { printable } from "../util/text.ts";

/** A piece of a secret this short, at the edge of other text, gives too little away to be worth hiding that text. */
const SHORTEST_OVERLAP = 4;

export const isDebugging = (): boolean => /^(1|true)$/i.test(process.env.REINS_DEBUG ?? "");

const log = ({ installation }: Launch, what: string, json: string): void =>
  console.error(printable(`reins ${installation.spec.id} ${what} ${json}`));

export async function logLaunch(launch: ContainedLaunch): Promise<void> {
  const { sources: _, ...shown } = await describeLaunch(launch, Boolean(launch.containment), []);
  log(launch, "launch", JSON.stringify(shown));
}

/** A secret that is streamed is whole in no record. */
function mayBePieceOf(secret: string, text: string): boolean {
  for (let length = SHORTEST_OVERLAP; length < Math.min(secret.length, text.length); length++)
    if (text.endsWith(secret.slice(0, length)) || text.startsWith(secret.slice(-length))) return true;
  return text !== "" && secret.includes(text);
}

export function logRecord(launch: Launch, record: unknown): void {
  const { redactor } = launch;
  const mask = (_key: string, value: unknown): unknown =>
    typeof value === "string" && redactor.secrets.some((secret) => mayBePieceOf(secret, value)) ? MASK : value;
  log(launch, "record", JSON.stringify(redactor.redact(record), mask));
}
