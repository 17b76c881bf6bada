import { join } from "node:path";
import type { ReinsOptions } from "../api.ts";
import { makeScratch, removeScratch } from "../process/owner.ts";
import { Registry } from "../spec/registry.ts";
import type { AgentSpec } from "../spec/schema.gen.ts";
import { expandSpec } from "../spec/shorthands.ts";
import type { AgentOptions } from "../types.ts";
import { XDG_FOLDERS } from "../util/paths.ts";
import { isAllowlisted } from "../vendor/environment.ts";
import { type ScriptedModel, type ScriptedModelOptions, startModel } from "./scripted-model.ts";

export interface Scripted extends AsyncDisposable {
  model: ScriptedModel;
  /** The scratch folder that stands in for the user's home. */
  home: string;
  /** For `createReins`: puts every agent on the scripted model, each with a scratch home. */
  options: Required<Pick<ReinsOptions, "agents">>;
  /** The run options that do so for one spec. */
  optionsFor(spec: AgentSpec): AgentOptions;
  close(): Promise<void>;
}

/** Starts the scripted model, and makes the options that run real vendor CLIs on it with no account. */
export async function scripted(settings: ScriptedModelOptions = {}): Promise<Scripted> {
  const model = await startModel(settings);
  const home = makeScratch();
  const optionsFor = (spec: AgentSpec): AgentOptions => {
    const takes = (option: "model" | "apiKey"): boolean =>
      Object.values(spec.transports).some(({ options }) => options?.[option]);
    // None of the user's own keys or providers may lead the vendor to a real model.
    const own = Object.keys(process.env).filter(
      (name) => isAllowlisted(spec, name) && /KEY|TOKEN|URL|_USE_|PROVIDER/.test(name),
    );
    const unset = Object.fromEntries([...own, ...Object.keys(XDG_FOLDERS)].map((name) => [name, null]));
    return {
      baseUrl: model.url,
      apiKey: takes("apiKey") ? "scripted-dummy-key" : undefined,
      model: takes("model") ? (spec.verify?.model ?? "scripted") : undefined,
      // A spec that names no home gets none that is writable in the sandbox, as in real use.
      home: spec.home ? join(home, spec.id) : "inherit",
      env: { ...unset, HOME: home, NO_PROXY: "127.0.0.1", no_proxy: "127.0.0.1" },
    };
  };
  const builtin = new Registry();
  const all = settings.specs?.map(expandSpec) ?? builtin.ids.map((id) => builtin.get(id).spec);
  const close = async (): Promise<void> => {
    await model.close();
    removeScratch(home);
  };
  const agents = Object.fromEntries(all.map((spec) => [spec.id, { defaults: optionsFor(spec) }]));
  return { model, home, options: { agents }, optionsFor, close, [Symbol.asyncDispose]: close };
}
