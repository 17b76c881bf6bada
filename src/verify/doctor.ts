import { existsSync } from "node:fs";
import type { Reins, ReinsOptions } from "../api.ts";
import { withDefaults } from "../config/defaults.ts";
import { loadSetup, type Setup } from "../config/setup.ts";
import { messageOf, ReinsError } from "../errors.ts";
import { createReins } from "../reins.ts";
import { findSandbox } from "../sandbox/programs.ts";
import { mainTransport, Registry } from "../spec/registry.ts";
import { copiesDir } from "../util/copies.ts";
import { withoutUndefined } from "../util/objects.ts";
import { MiB } from "../util/text.ts";
import { keyVariableOf } from "../vendor/environment.ts";
import { type Installation, locate } from "../vendor/installation.ts";
import { installedVersion } from "../vendor/probe.ts";
import { unfinishedApplies } from "../workspace/apply.ts";
import { clearAbandoned, pooledCopies } from "../workspace/pool.ts";

export interface Finding {
  /** `config`, `trust`, `sandbox`, `copies`, `apply`, `agents` or an agent's id. */
  subject: string;
  /** A `problem` stops runs; `absent` is an agent that is not installed or is switched off. */
  level: "ok" | "absent" | "warning" | "problem";
  detail: string;
  /** Left out where the detail ends with it. */
  fix?: string;
}

type ConfigOptions = Pick<ReinsOptions, "config" | "trust">;

interface Loaded {
  setup: Setup;
  /** Absent when not even the user's own config loads. */
  reins?: Reins;
  findings: Finding[];
}

/** Loads as much of the config as can be loaded, and tells what could not. */
async function openConfig(options: ConfigOptions): Promise<Loaded> {
  try {
    const [setup, reins] = [await loadSetup({ ...options, specs: [], own: {} }), await createReins(options)];
    const detail = options.config === false ? "loads without the project's files" : "loads, and needs no further trust";
    return { setup, reins, findings: [{ subject: "config", level: "ok", detail }] };
  } catch (error) {
    if (!ReinsError.isInstance(error)) throw error;
    const finding: Finding =
      error.code === "untrusted"
        ? { subject: "trust", level: "problem", detail: error.message }
        : { subject: "config", level: "problem", detail: error.message, fix: "Mend that file, or move it away." };
    if (options.config === false)
      return { setup: { registry: new Registry(), configs: [], config: {} }, findings: [finding] };
    const rest = await openConfig({ config: false });
    return { ...rest, findings: [finding, ...rest.findings.filter(({ detail }) => detail !== finding.detail)] };
  }
}

async function checkSandbox(): Promise<Finding> {
  const sandbox = await findSandbox(process.cwd());
  if (typeof sandbox !== "string") return { subject: "sandbox", level: "ok", detail: "it refused a forbidden write" };
  return {
    subject: "sandbox",
    level: "warning",
    detail: `${sandbox}, so postures that need the OS sandbox are refused`,
    fix: "Make it available, or pass --sandbox external if this machine is contained already.",
  };
}

async function checkCopies(): Promise<Finding[]> {
  const salvaged: string[] = [];
  await clearAbandoned((message) => salvaged.push(message));
  const copies = pooledCopies().filter(({ path }) => existsSync(path));
  const inUse = copies.filter(({ holder }) => holder !== "nobody").length;
  const size = (copies.reduce((sum, { bytes }) => sum + bytes, 0) / MiB).toFixed(1);
  const warning = (detail: string, fix?: string): Finding =>
    withoutUndefined({ subject: "copies", level: "warning", detail, fix });
  const kept = copies.filter(({ holder }) => holder === "kept");
  return [
    { subject: "copies", level: "ok", detail: `${copies.length} in ${copiesDir()}, ${inUse} in use, ${size} MiB` },
    ...salvaged.map((detail) => warning(detail)),
    ...kept.map(({ path }) =>
      warning(`${path} has the only record of an agent's work`, "Take what you need from it, then delete it."),
    ),
    ...unfinishedApplies().map((detail): Finding => ({ subject: "apply", level: "problem", detail })),
  ];
}

async function checkVersion(installation: Installation): Promise<Omit<Finding, "subject">> {
  const { spec, command } = installation;
  try {
    const version = await installedVersion(installation, spec.transports[mainTransport(spec)]);
    const [detail, known] = [`${version ?? "unknown version"} at ${command}`, spec.verified?.version];
    if (known && known === version) return { level: "ok", detail };
    const basis = known ? `was run against ${known}` : "has never run on a real binary";
    return { level: "warning", detail: `${detail}; its spec ${basis}`, fix: `Run \`reins verify ${spec.id}\`.` };
  } catch (error) {
    return { level: "problem", detail: messageOf(error), fix: `Install it again: ${spec.install ?? spec.binary}` };
  }
}

async function checkAgent(agent: string, { setup, reins }: Loaded): Promise<Omit<Finding, "subject">[]> {
  const { spec } = setup.registry.get(agent);
  if (setup.config.agents?.[agent]?.enabled === false)
    return [{ level: "absent", detail: `switched off by agents.${agent}.enabled` }];
  const options = withDefaults({ registry: setup.registry, levels: setup.configs }, { agent });
  const installation = await locate(spec, spec.transports[mainTransport(spec)], options).catch(messageOf);
  if (typeof installation === "string") {
    // Any other reason means that the user has pointed at a binary, or has one that Reins will not run.
    const isAbsent = installation.includes(`no "${spec.binary}" on PATH`);
    return [
      isAbsent
        ? { level: "absent", detail: "not installed", fix: spec.install }
        : { level: "problem", detail: installation },
    ];
  }
  const findings = installation.command ? [await checkVersion(installation)] : [];
  const key = keyVariableOf(spec, installation.env);
  if (key) {
    const fix = `To use a login instead, unset it, or set agents.${agent}.defaults.env.${key} to null.`;
    findings.push({ level: "warning", detail: `${key} reaches it, and may pay for its runs`, fix });
  }
  const refusal = await reins?.dryRun({ agent }).then(() => undefined, messageOf);
  if (refusal) findings.push({ level: "problem", detail: `a run here is refused: ${refusal}` });
  return findings;
}

/** What is wrong on this machine, and how to mend it. Sends no prompt. */
export async function diagnose(options: ConfigOptions): Promise<Finding[]> {
  const loaded = await openConfig(options);
  const ofAgent = async (subject: string): Promise<Finding[]> =>
    (await checkAgent(subject, loaded)).map((finding) => ({ subject, ...finding }));
  const agents = (await Promise.all(loaded.setup.registry.ids.map(ofAgent))).flat();
  await loaded.reins?.close();
  if (agents.every(({ level }) => level === "absent"))
    agents.push({
      subject: "agents",
      level: "problem",
      detail: "none is installed",
      fix: "Install one of those above.",
    });
  return [...loaded.findings, await checkSandbox(), ...(await checkCopies()), ...agents];
}
