// Reins with the spec that docs/acp.md prints, on the test agent.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { parse } from "yaml";
import { createReins } from "../../src/index.ts";
import { merge } from "../../src/plugin.ts";
import { expandSpec } from "../../src/spec/shorthands.ts";
import { ROOT, scratch } from "../support/index.js";
import { acpAgent, modes } from "./support.js";

const [printed, further] = [...readFileSync(join(ROOT, "docs/acp.md"), "utf8").matchAll(/```yaml\n(.*?)```/gs)].map(
  ([, block]) => parse(block),
);
const whole = expandSpec(merge(printed, further, "replace"));

/** `section` is merged into the spec's `acp` section. */
export async function acme(profile = {}, section = {}, options = {}) {
  const agent = acpAgent({ modes: modes("default", "plan", "yolo"), ...profile });
  const spec = merge(whole, { transports: { acp: section } }, "replace");
  const events = [];
  const reins = await createReins({
    specs: [join(scratch({ "acme.json": spec }), "acme.json")],
    agent: "acme",
    command: agent.command,
    cwd: scratch(),
    sandbox: "external",
    ...options,
    onEvent: ({ raw: _, at: __, ...event }) => events.push(event),
  });
  onTestFinished(() => reins.close());
  return { reins, agent, events, eventsOf: (type) => events.filter((event) => event.type === type) };
}
