import { isSecretName, MASK } from "../events/secrets.ts";
import type { DryRun } from "../types.ts";
import { mapTexts, mapValues, withoutUndefined } from "../util/objects.ts";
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
  const mask = <T>(value: T): T =>
    mapTexts(value, (text, name) => (text && (isSecretName(name) || text === options.apiKey) ? MASK : text));
  return redactor.redact(
    withoutUndefined({
      command: installation.command,
      args: draft.args,
      env: mapValues(mask(draft.env), (value, name) => (isOnlyInherited(name) ? "[inherited]" : value)),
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
