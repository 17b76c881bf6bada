import { once } from "node:events";
import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Reins } from "../../../api.ts";
import { didYouMean, ReinsError } from "../../../errors.ts";
import { expandHome } from "../../../util/paths.ts";
import { addPolicyFlags } from "../../server/flags.ts";
import type { Policy, PolicyOptions } from "../../server/policy.ts";
import type { UiOptions } from "../../web/server.ts";
import type { Backend } from "../../web/thread.ts";
import { addExample, addServiceFlags, type Flags } from "../flags.ts";
import { openReins } from "../open.ts";

const DEFAULT_PORT = 4173;
const DEFAULT_HOST = "127.0.0.1";

function parsePort(text: string): number {
  if (text === "") return DEFAULT_PORT;
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("A port is a number from 0 to 65535.");
}

// To Node an empty host means every interface, which is not what an empty variable asks for.
const parseHost = (text: string): string => text.trim().replace(/^\[(.*)\]$/, "$1") || DEFAULT_HOST;

type UiFlags = Flags & PolicyOptions & { port: number; host: string };

async function pageOptions(reins: Reins, policy: Policy, flags: UiFlags): Promise<Omit<UiOptions, keyof Backend>> {
  const { agent, model, effort, permission, workspace, check } = { ...reins.config.defaults, ...flags };
  const known = reins.specs().map(({ id }) => id);
  if (agent && !known.includes(agent)) {
    throw new ReinsError("unknown-agent", `There is no agent "${agent}" to start with.${didYouMean(agent, known)}`);
  }
  const { permission: asked } = flags;
  if ((asked === "edit" || asked === "full") && !policy.allows(asked)) {
    throw new ReinsError("invalid-option", `--permission ${asked} also needs --allow ${asked}.`);
  }
  const { config, specs } = await (await import("../../../admin.ts")).projectFiles(process.cwd());
  // Copied code may be run from any folder.
  const paths = {
    config: flags.config && resolve(flags.config),
    mcp: flags.mcp && resolve(flags.mcp),
    home: flags.home && !["inherit", "private"].includes(flags.home) ? resolve(expandHome(flags.home)) : flags.home,
    allowRead: flags.allowRead?.map((path) => resolve(expandHome(path))),
  };
  return {
    host: flags.host,
    port: flags.port,
    defaults: { agent, model, effort, permission, workspace },
    check: typeof check === "object" ? check.command : check || undefined,
    flags: { ...flags, ...paths },
    project: flags.config === undefined && (config || specs.length > 0) ? process.cwd() : undefined,
  };
}

export function define(command: Command): void {
  const port = new Option("--port <number>", "the first port to try").env("PORT");
  const host = new Option("--host <address>", "the address to listen on").env("HOST");
  command
    .description("Chat with any agent, and compare them, in the browser")
    .addOption(port.argParser(parsePort).default(DEFAULT_PORT))
    .addOption(host.argParser(parseHost).default(DEFAULT_HOST));
  addServiceFlags(command);
  addPolicyFlags(command);
  addExample(command, "reins ui --scripted --allow approve");
  command.action(async (flags: UiFlags) => {
    const [{ startUi }, { Policy }] = await Promise.all([
      import("../../web/server.ts"),
      import("../../server/policy.ts"),
    ]);
    await using reins = await openReins(flags);
    const policy = new Policy(reins, flags);
    const ui = await startUi({
      reins,
      policy,
      scripted: Boolean(flags.scripted),
      ...(await pageOptions(reins, policy, flags)),
    });
    const stopped = Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
    console.log(ui.link);
    console.error("Open this link in a browser, and keep it to yourself: it can run agents. Ctrl+C stops the server.");
    if (!ui.isLoopback)
      console.error(`Other machines can reach ${flags.host}, and plain HTTP does not hide the token.`);
    await stopped;
    await ui.close();
  });
}
