import { isSecretName, MASK } from "../events/secrets.ts";
import type { DryRun } from "../types.ts";
import { isRecord, withoutUndefined } from "../util/objects.ts";
import { isAllowlisted } from "../vendor/environment.ts";
import { renderFiles } from "./files.ts";
import type { Launch } from "./launch.ts";

/** Shows a launch with every secret masked, however short. */
export async function describeLaunch(launch: Launch, sandboxed: boolean, sources: string[]): Promise<DryRun> {
  const { draft, installation, options, redactor, keyVariable } = launch;
  const isOnlyInherited = (name: string): boolean =>
    draft.env[name] === process.env[name] &&
    !isAllowlisted(installation.spec, name) &&
    !(name in (options.env ?? {})) &&
    name !== "PWD";
  const mask = <T>(value: T, name = ""): T => {
    if (Array.isArray(value)) return value.map((item) => mask(item)) as T;
    if (isRecord(value))
      return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, mask(inner, key)])) as T;
    return typeof value === "string" && value && (isSecretName(name) || value === options.apiKey) ? (MASK as T) : value;
  };
  const env = Object.entries(mask(draft.env)).map(([name, value]) => [
    name,
    isOnlyInherited(name) ? "[inherited]" : value,
  ]);
  return redactor.redact(
    withoutUndefined({
      command: installation.command,
      args: draft.args,
      env: Object.fromEntries(env),
      transport: launch.transport.name,
      cwd: installation.cwd,
      permission: options.permission,
      sandboxed,
      files: await renderFiles({ ...draft, files: mask(draft.files), homeFiles: mask(draft.homeFiles) }, "{dir}"),
      params: mask({ session: draft.session, turn: draft.turn }),
      keyVariable,
      sources,
    }),
  );
}
