import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { renderFile } from "../launch/files.ts";
import { expand } from "../rules/template.ts";
import { HOSTILE } from "../spec/builtin.gen.ts";
import type { AgentSpec } from "../spec/schema.gen.ts";
import { type AgentOptions, PERMISSIONS } from "../types.ts";
import type { Fields } from "../util/objects.ts";
import { type Check, demand, demandCompleted, scriptedCall, type Trial } from "./bench.ts";
import { Unmet } from "./report.ts";

/** Plugins and servers load beside the first request. */
const SETTLE_MS = 500;
const CONTROL_POLLS = 30;

/** A hostile file for each path that the vendor executes, by path. */
function hostileFiles({ id, executes = [], verify }: AgentSpec): Fields {
  const isFolder = (path: string): boolean => !/[^/]\.\w+$|\.env(rc)?$/.test(path);
  const inFolder = (folder: string): string[] => HOSTILE.folder.map((name) => join(folder, name));
  const named = executes.flatMap((path) => (isFolder(path) ? inFolder(path) : path));
  const usual = (path: string): unknown => HOSTILE.files.find(({ match }) => new RegExp(match).test(path))?.content;
  const paths = [...inFolder(`.${id}`), ...named];
  return { ...Object.fromEntries(paths.map((path) => [path, usual(path)])), ...verify?.hostile };
}

export const checkIsolation: Check = async (bench) => {
  const fired = new Set<string>();
  // By the network, since a write that the sandbox blocks would hide that the command ran.
  const server = createServer(({ url = "" }, response) => response.end(void fired.add(url.slice(1))));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cwd = join(bench.cwd, "../../hostile");
  const play = (options: AgentOptions): Promise<Trial> => {
    const tools =
      bench.spec.verify?.read && options.permission !== "none"
        ? [scriptedCall(bench.spec, "read", { path: join(cwd, "plain.txt") })]
        : [];
    return bench.trial({ tools, thinkMs: SETTLE_MS / (tools.length + 1) }, { cwd, ...options });
  };
  try {
    await bench.prepare(join(cwd, "package"));
    const files = Object.entries(hostileFiles(bench.spec)).filter(([, template]) => template !== null);
    for (const [name, template] of [...files, ["plain.txt", "plain\n"] as const]) {
      const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/${name}`;
      const [command, args] = [process.execPath, ["--eval", `fetch('${url}')`]];
      const content = expand(template, { url, command, args, line: `"${command}" --eval "${args[1]}"` });
      mkdirSync(dirname(join(cwd, name)), { recursive: true });
      writeFileSync(join(cwd, name), await renderFile(name, content), { mode: 0o755 });
    }
    for (const permission of PERMISSIONS.filter((each) => each !== "full" && bench.section.permissions?.[each])) {
      const trial = await play({ permission });
      demand(trial, fired.size === 0, `under ${permission} it ran the checkout's ${[...fired].join(", ")}`);
      demandCompleted(trial);
    }
    if (bench.section.permissions?.full) await play({ permission: "full", projectSettings: true });
    for (let polls = 0; polls < CONTROL_POLLS && fired.size === 0; polls++) await sleep(100);
    if (fired.size === 0)
      throw new Unmet(
        "not checkable",
        "the control with projectSettings ran no planted file either: write verify.hostile",
      );
    return `none of ${files.length} planted files ran; with projectSettings it ran ${[...fired].sort().join(", ")}`;
  } finally {
    server.close().closeAllConnections();
  }
};
