// The made-up vendor under several names, with every posture and a log of each start.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { ACME_BIN, ACME_SPEC } from "../support/acme.js";
import { scratch, writeFiles } from "../support/index.js";

const { options, stream } = parse(readFileSync(ACME_SPEC, "utf8")).transports.cli;
const EVERY_POSTURE = {
  none: { enforcedBy: "vendor", args: ["--no-tools"] },
  "read-only": { enforcedBy: "vendor", args: ["--no-write"] },
  edit: { enforcedBy: "vendor", args: ["--write"] },
  full: { args: ["--yes"] },
};

const spec = (id, log, { permissions = EVERY_POSTURE, spec: fields }) => ({
  id,
  name: id,
  binary: ACME_BIN,
  transports: { cli: { args: ["run", id], env: { ACME_LOG: log }, options, permissions, stream } },
  ...fields,
});

/** A user's set-up with these agents and this config. `starts()` lists what each run of them was given. */
export function mirrors({ agents = { mirror: {}, spare: {} }, config = {} } = {}) {
  const home = scratch();
  const log = join(home, "starts.jsonl");
  const specs = Object.entries(agents).map(([id, changes]) => [
    `.config/reins/specs/${id}.yaml`,
    spec(id, log, changes),
  ]);
  writeFiles(home, {
    ".config/reins/config.yaml": config,
    ...Object.fromEntries(specs),
  });
  const withoutVendors = process.env.PATH.split(":").filter((folder) => folder !== process.env.SEALED_VENDORS);
  return {
    home,
    env: { HOME: home, TMPDIR: process.env.TMPDIR, PATH: withoutVendors.join(":") },
    starts: () => (existsSync(log) ? readFileSync(log, "utf8").split("\n").slice(0, -1).map(JSON.parse) : []),
  };
}

export function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

export const PATIENCE = { timeout: 60_000, interval: 20 };
