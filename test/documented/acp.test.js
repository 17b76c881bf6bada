// The agent here is a stand-in with the modes and options that each vendor documents.
import { expect, test } from "vitest";
import { acpAgent, modes, select, steps } from "../acp/support.js";
import { open } from "./support.js";

const options = (effort, levels) => [select("model", ["first", "second"]), select(effort, levels, effort)];
const PROFILES = {
  agy: { modes: modes("default", "accept-edits", "plan"), configOptions: options("thought_level", ["low", "high"]) },
  cursor: { modes: modes("plan", "agent", "ask"), configOptions: options("effort", ["low", "high"]) },
  devin: {
    configOptions: [
      select("mode", ["smart", "accept-edits", "ask", "bypass"]),
      ...options("thought_level", ["low", "high"]),
    ],
  },
  vibe: {
    configOptions: [
      select("mode", ["ask", "plan", "accept-edits", "auto-approve"]),
      ...options("thinking", ["high", "off"]),
    ],
  },
};

async function converse(agent, given, ...list) {
  const peer = acpAgent(PROFILES[agent]);
  const reins = await open(agent, { transport: "acp", command: peer.command, probe: false });
  const result = await reins.run({ prompt: steps(...list, { say: "pong" }), ...given });
  const set = [...peer.received("session/set_mode"), ...peer.received("session/set_config_option")];
  return { result, peer, values: set.map(({ modeId, value }) => modeId ?? value).sort() };
}

test.for([
  ["agy", "read-only", "high", ["high", "plan", "second"]],
  ["agy", "edit", "high", ["accept-edits", "high", "second"]],
  ["cursor", "read-only", "high", ["ask", "high", "second"]],
  ["cursor", "full", "high", ["agent", "high", "second"]],
  ["vibe", "read-only", "none", ["off", "plan", "second"]],
  ["vibe", "full", "none", ["auto-approve", "off", "second"]],
])("%s under %s sets its mode, model and effort", async ([agent, permission, effort, expected]) => {
  const { result, values } = await converse(agent, { permission, model: "second", effort });
  expect([result.status, result.text, values]).toEqual(["completed", "pong", expected]);
});

test.for([
  ["read-only", "ask"],
  ["edit", "accept-edits"],
  ["full", "bypass"],
])("devin under %s sets its mode, and answers its request for diagnostics", async ([permission, mode]) => {
  const { result, values, peer } = await converse(
    "devin",
    { permission },
    { request: "_cognition.ai/request_diagnostics" },
  );
  expect([result.status, values, peer.answers()]).toMatchObject(["completed", [mode], [{ result: {} }]]);
});

test("agy's question to the user is never approved, not even under full", async () => {
  const asks = ["interaction_1", "call_1"].map((toolCallId) => ({
    ask: { toolCallId, title: "Go on?", kind: "other" },
  }));
  const { peer } = await converse("agy", { permission: "full" }, ...asks);
  expect(peer.answers().map(({ result }) => result.outcome.outcome)).toEqual(["cancelled", "selected"]);
  expect(peer.starts().at(-1).args).toEqual(process.platform === "linux" ? ["--uid="] : []);
});

test.for(["agy", "devin"])("%s picks the variant that the session offers for a family and an effort", async (agent) => {
  const configOptions = [select("model", ["other", "swe-2-low", "swe-2-high"])];
  const peer = acpAgent({ modes: modes("plan", "ask"), configOptions });
  const reins = await open(agent, { transport: "acp", command: peer.command, probe: false });
  expect((await reins.run({ prompt: "Hi", model: "swe-2", effort: "high" })).status).toBe("completed");
  expect(peer.received("session/set_config_option").map(({ value }) => value)).toEqual(["swe-2-high"]);
});
