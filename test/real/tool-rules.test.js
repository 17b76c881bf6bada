// What these three vendors share beyond the contract: rules for commands, subagents and retries.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, test } from "vitest";
import { script } from "../../src/testing/index.ts";
import { scriptedCall } from "../../src/verify/bench.ts";
import { specOf } from "../support/contract.js";
import { rig } from "../support/contract-rig.js";
import { lacksVendor } from "../support/index.js";

const VENDORS = {
  qwen: {
    rule: (program) => `Bash(${program}:*)`,
    subagent: { name: "agent", input: { subagent_type: "general-purpose", run_in_background: false } },
    transports: { cli: { showsSubagent: true }, acp: { showsSubagent: true, tellsRetries: true } },
  },
  opencode: {
    rule: (program) => `bash(${program} *)`,
    subagent: { name: "task", input: { subagent_type: "general" } },
    transports: { cli: { tellsRetries: true }, acp: { tellsRetries: true } },
  },
  copilot: {
    rule: (program) => `shell(${program})`,
    subagent: { name: "task", input: { name: "helper", agent_type: "general-purpose", mode: "sync" } },
    transports: { cli: { showsSubagent: true, tellsRetries: true }, acp: { refusesApprove: true } },
  },
};

for (const [id, { rule, subagent, transports }] of Object.entries(VENDORS)) {
  const spec = specOf(id);
  const shell = (command) => scriptedCall(spec, "shell", { command });

  describe.for(Object.entries(transports))(`${id} on %s`, ([transport, facts]) => {
    beforeEach(({ skip }) => skip(lacksVendor(id)));

    test("an approved command runs under read-only and no other does, and a retry is told", async () => {
      const { run, cwd } = await rig(spec, { transport, tools: { approve: [rule("touch")] } });
      const tools = [shell("touch one"), shell("touch two && mkdir three")];
      if (facts.refusesApprove) return expect(run("Go.")).rejects.toMatchObject({ code: "unsupported-option" });
      const stop = new AbortController();
      const onEvent = ({ type, message }) => type === "notice" && /\b429\b/.test(message) && stop.abort();
      const steps = { tools, status: facts.tellsRetries && 429 };
      const { status, denials } = await run("Go.", steps, { onEvent, signal: stop.signal });
      expect(["one", "two", "three"].filter((name) => existsSync(join(cwd, name)))).toEqual(["one"]);
      expect([status, denials.length]).toEqual([facts.tellsRetries ? "cancelled" : "completed", 1]);
    });

    test("under full a deny rule holds, the shell has no key, and a subagent's text is not the answer", async () => {
      const { run, cwd } = await rig(spec, { transport, permission: "full", apiKey: "sk-unseen-key" });
      const prompt = script({ tool: scriptedCall(spec, "read", { path: join(cwd, "README.md") }), text: "Inner." });
      const delegate = { name: subagent.name, input: { ...subagent.input, description: "Read", prompt } };
      const tools = [shell("mkdir made"), shell("env | grep -c unseen-ke[y]"), delegate];
      const { text, events, denials } = await run(
        "Go.",
        { tools, text: "Outer." },
        { tools: { deny: [rule("mkdir")] } },
      );
      const [calls, results] = ["tool.call", "tool.result"].map((kind) => events.filter(({ type }) => type === kind));
      expect([existsSync(join(cwd, "made")), denials.map((each) => each.id)]).toEqual([false, [calls[0].id]]);
      expect(calls[1]).toMatchObject({ kind: "execute", input: { command: tools[1].input.command } });
      expect(results[1].output).toMatch(/^(Output: )?0$/m);
      expect(results.at(-1).output).toContain("Inner.");
      expect(text).toBe("Outer.");
      if (facts.showsSubagent) expect(calls[3]).toMatchObject({ kind: "read", parentId: calls[2].id });
    });
  });
}
