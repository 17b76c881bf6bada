// One conversation, and the same events, across the three main vendors.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { createReins } from "../../src/index.ts";
import { script, scripted } from "../../src/testing/index.ts";
import { specOf } from "../support/contract.js";
import { rig } from "../support/contract-rig.js";
import { checkout, lacksVendor } from "../support/index.js";

describe.skipIf(["claude", "codex", "gemini"].some(lacksVendor))("on the real binaries", () => {
  test("a conversation goes from Claude Code to Codex to Gemini, and on after a restart", async () => {
    const setup = await scripted();
    const options = { ...setup.options, cwd: checkout(), permission: "edit" };
    const [reins, restarted] = [await createReins(options), await createReins(options)];
    onTestFinished(() => Promise.all([reins.close(), restarted.close()]).then(setup.close));
    const heard = () => JSON.stringify(setup.model.requests.at(-1).body);
    const session = await reins.session({ agent: "claude" });
    await session.run({
      prompt: `Keep WALNUT. ${script({ steps: [{ write: "made.txt", text: "x" }], text: "ans#", repeat: 2 })}`,
    });
    await session.switchTo({ agent: "codex" });
    const { agent, sessionRef } = await session.run({ prompt: `Keep QUINCE. ${script({ text: "Kept." })}` });
    await session.switchTo({ agent: "gemini" });
    expect(await session.run({ prompt: `Recall. ${script({ text: "Both." })}` })).toMatchObject({
      agent: "gemini",
      text: "Both.",
    });
    const whole = /WALNUT.*added made.txt.*ans\dans\d.*QUINCE.*Recall/;
    expect(heard()).toMatch(whole);

    await reins.close();
    const later = await restarted.session({ agent, resume: sessionRef });
    await later.switchTo({ agent: "claude" });
    await later.run({ prompt: `Recall. ${script({})}` });
    expect(heard()).toMatch(whole);
    await restarted.run({ agent: "claude", prompt: "Recall." });
    expect(heard()).not.toMatch(/WALNUT|QUINCE/);
  });

  const todos = [
    { content: "Read", activeForm: "Reading", status: "completed" },
    { content: "Fix", activeForm: "Fixing", status: "in_progress" },
  ];
  const steps = todos.map(({ content, status }) => ({ text: content, status: status.replace("_", "-") }));
  const plan = todos.map(({ content, status }) => ({ step: content, status }));
  test.for([
    ["codex", { name: "update_plan", input: { plan } }],
    ["claude", { name: "TodoWrite", input: { todos } }],
    ["gemini", { name: "mcp_reins-bridge_update_plan", input: { steps } }],
  ])("with plan, %s has a to-do tool whose calls are events", async ([id, tool]) => {
    const { run } = await rig(specOf(id), { plan: true });
    const done = await run("Plan.", { tool });
    expect(done.ofType("tool.result").filter(({ isError }) => isError)).toEqual([]);
    expect(done.ofType("plan")).toMatchObject([
      {
        steps: [
          { text: "Read", status: "completed" },
          { text: "Fix", status: "in-progress" },
        ],
      },
    ]);
  });

  test("Codex tells what its sandbox refuses, and no other failure as a denial", async () => {
    const { run } = await rig(specOf("codex"));
    const { denials } = await run("Write.", {
      steps: [{ run: "touch refused" }, { write: "new.txt", text: "x" }, { run: "false" }],
    });
    expect(denials.map(({ input }) => input.command)).toEqual(["touch refused", expect.stringContaining("new.txt")]);
  });

  test("Gemini over ACP tells what a read gave", async () => {
    const { run, cwd } = await rig(specOf("gemini"), { transport: "acp" });
    const { ofType } = await run("Read.", { steps: [{ read: "README.md" }] });
    expect([ofType("tool.call")[0].paths, ofType("tool.result")[0].output]).toEqual([
      [join(cwd, "README.md")],
      expect.stringContaining(readFileSync(join(cwd, "README.md"), "utf8").trim()),
    ]);
  });

  test("denyRead holds against a command that is approved to leave the sandbox of Codex", async () => {
    const { run } = await rig(specOf("codex"), { cwd: checkout({ ".env": "WALNUT" }), onApproval: () => true });
    const tool = {
      name: "exec_command",
      input: { cmd: "cat .env", sandbox_permissions: "require_escalated", justification: "x" },
    };
    const held = await run("Read.", { tool }, { policy: { denyRead: [".env"] } });
    expect([held.status, held.sent.includes("WALNUT")]).toEqual(["completed", false]);
    expect((await run("Read.", { tool })).sent).toContain("WALNUT");
  });

  test("an instruction file does not import a denied one", async () => {
    const { run } = await rig(specOf("claude"), {
      cwd: checkout({ "CLAUDE.md": "See @keys.md", "keys.md": "WALNUT" }),
    });
    expect((await run("Hi.", {}, { policy: { denyRead: ["keys.md"] } })).sent).not.toContain("WALNUT");
    expect((await run("Hi.")).sent).toContain("WALNUT");
  });
});
