// Nothing is lost between the runs of one instance, and a budget holds across them.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { script } from "../../src/testing/index.ts";
import { scriptedCall } from "../../src/verify/bench.ts";
import { specOf } from "../support/contract.js";
import { rig } from "../support/contract-rig.js";
import { checkout, lacksVendor, writeFiles } from "../support/index.js";

describe.for(["claude", "codex", "opencode"])("%s", (id) => {
  test.skipIf(lacksVendor(id))("two runs and a session on one conversation take turns", async () => {
    const { reins, run, runOn } = await rig(specOf(id));
    const session = await reins.session();
    const { sessionRef: resume } = await runOn(session, "Begin.");
    const slow = { text: "Noted.", chunk: 1, delayMs: 50 };
    const both = await Promise.all(["WALNUT", "QUINCE"].map((word) => run(`Keep ${word}.`, slow, { resume })));
    expect(both.map(({ status }) => status)).toEqual(["completed", "completed"]);
    expect((await runOn(session, "Recall.")).sent).toMatch(/WALNUT.*QUINCE|QUINCE.*WALNUT/);
  });
});

describe.for(["gemini", "grok", "kimi"])("%s", (id) => {
  const spec = specOf(id);

  test.skipIf(lacksVendor(id))("a kept process does not serve a folder that was replaced", async () => {
    const { run, cwd } = await rig(spec, { permission: "edit" });
    for (const name of ["one.txt", "two.txt"]) {
      rmSync(cwd, { recursive: true });
      const path = join(writeFiles(cwd, { "in.txt": "x" }), name);
      await run("Write.", { tool: scriptedCall(spec, "write", { path, text: "x" }) });
      expect(existsSync(path), name).toBe(true);
    }
  });

  test.skipIf(lacksVendor(id))("a budget in tokens stops the run as it goes", async () => {
    const files = Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`${index}.txt`, "x"]));
    const { reins, cwd, model } = await rig(spec, { cwd: checkout(files), budget: { tokens: 300 } });
    const tools = Object.keys(files).map((name) => scriptedCall(spec, "read", { path: join(cwd, name) }));
    const { error } = await reins.run({ prompt: script({ tools, thinkMs: 100 }) });
    expect([error.kind, model.requests.length < 8]).toEqual(["budget-exceeded", true]);
  });
});
