import { resolve } from "node:path";
import { Registry } from "../spec/registry.ts";
import type { AgentSpec, Config } from "../spec/schema.gen.ts";
import { mapValues, merge } from "../util/objects.ts";
import { projectFiles, userFiles } from "./locations.ts";
import { withAcceptedDefaults } from "./options.ts";

export interface SetupOptions {
  config?: string | false;
  trust?: boolean;
  specs: (string | AgentSpec)[];
  /** The call's own config, which comes last. */
  own: Config;
}

export interface Setup {
  registry: Registry;
  /** The user's, the project's and the call's config, in that order. */
  configs: Config[];
  /** The same, merged. */
  config: Config;
}

/** Later wins: built-in specs, the user's files, the project's, the call's own. */
export async function loadSetup({ config, trust, specs, own }: SetupOptions): Promise<Setup> {
  const registry = new Registry();
  const user = userFiles();
  const project = config === undefined ? await projectFiles(process.cwd()) : { specs: [] };
  const hasFiles = config || [user, project].some((level) => level.config || level.specs.length > 0);
  // The parsers and validators are loaded only when there is something to read.
  if (!hasFiles && specs.length === 0 && Object.keys(own).length === 0) return { registry, configs: [], config: {} };

  const [load, files, { readSpecFile }] = await Promise.all([
    import("./load.ts"),
    import("./files.ts"),
    import("../spec/spec-file.ts"),
  ]);
  const projectLevel = load.readLevel(config ? load.namedLevel(config) : project);
  if (!config && !trust) load.requireTrust(projectLevel);
  const ownLevel = {
    config: files.checkConfig({ source: "createReins()", data: own }),
    specs: specs.map((spec) =>
      typeof spec === "string" ? readSpecFile(resolve(spec)) : { source: "createReins()", data: spec },
    ),
  };
  const levels = [load.readLevel(user), projectLevel, ownLevel];
  for (const level of levels) load.addSpecs(registry, level.specs);
  const documents = levels.flatMap((level) => level.config ?? []);
  for (const document of documents) load.applyOverrides(registry, document);
  const configs = documents.map(({ data, named }): Config => {
    const accepted = withAcceptedDefaults(data as Config, named);
    return accepted.agents
      ? { ...accepted, agents: mapValues(accepted.agents, (agent) => withAcceptedDefaults(agent, named)) }
      : accepted;
  });
  return { registry, configs, config: configs.reduce((all, next) => merge(all, next, "replace") as Config) };
}
