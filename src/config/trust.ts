import { join } from "node:path";
import type { Document } from "../spec/document.ts";
import type { Config } from "../spec/schema.gen.ts";
import { storedJson, writePrivateFile } from "../util/files.ts";
import { digest, type Fields } from "../util/objects.ts";
import { configDir } from "../util/paths.ts";

/** One file for each trusted path. The hash is of the parsed data, so a comment or a line ending changes nothing. */
interface TrustRecord {
  version: 1;
  path: string;
  sha256: string;
  /** What was trusted, to show a later change against. */
  data: unknown;
}

const HARMLESS = new Set(["agent", "model", "effort", "timeoutMs", "idleTimeoutMs", "maxWaitMs"]);

const recordFile = (path: string): string => join(configDir(), "trust", `${digest(path)}.json`);

export const trustRecord = (path: string): TrustRecord | undefined => storedJson(recordFile(path));

/** All that trust in a file stands for. */
export const trustedContent = ({ data, named }: Document): unknown =>
  named ? { ...(data as Fields), ...named } : data;

export function isTrusted(document: Document): boolean {
  return trustRecord(document.source)?.sha256 === digest(trustedContent(document));
}

export function recordTrust(document: Document): void {
  const [source, data] = [document.source, trustedContent(document)];
  const record: TrustRecord = { version: 1, path: source, sha256: digest(data), data };
  writePrivateFile(recordFile(source), JSON.stringify(record, null, 2));
}

/** Whether a config only chooses an agent, a model, an effort and time limits. */
export function isHarmless(config: Config): boolean {
  const { $schema: _, agents = {}, ...top } = config;
  return [top, ...Object.values(agents)].every(
    ({ defaults, ...rest }: Fields) =>
      Object.keys(rest).length === 0 && Object.keys(defaults ?? {}).every((name) => HARMLESS.has(name)),
  );
}
