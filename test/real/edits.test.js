import { beforeEach, describe, expect, test } from "vitest";
import { createReins } from "../../src/index.ts";
import { script } from "../../src/testing/index.ts";
import { rig } from "../support/contract-rig.js";
import { isSampled } from "../support/depth.js";
import { checkout, lacksVendor, writeFiles } from "../support/index.js";
import { ownFolders, summary, treeOf } from "../workspace/support.js";

beforeEach(() => void ownFolders());

const specs = (await createReins({ config: false })).specs().filter(({ verified }) => verified?.version);

for (const spec of specs) {
  describe.skipIf(lacksVendor(spec.id))(spec.id, () => {
    const resumes =
      Object.values(spec.transports).some(({ options }) => options.resume) && !spec.verify.notCheckable?.resume;

    test("on a copy, it fixes until the check passes, and the changes apply", { timeout: 400_000 }, async () => {
      const cwd = checkout({ ".gitignore": "node_modules\n", "sum.js": "exports.sum = 1;\n" });
      writeFiles(cwd, {
        "node_modules/runner/index.js":
          'process.exitCode = require("../../sum.js").sum === 3 ? 0 : (console.log("sum is wrong"), 1);',
      });
      const first = treeOf(cwd);
      const { run, reins } = await rig(spec, {
        cwd,
        permission: "edit",
        workspace: "copy",
        check: "node node_modules/runner",
        // Two turns and two checks, perhaps beside six starts of the slowest vendor.
        timeoutMs: 300_000,
      });
      const writes = (sum) => ({ write: "sum.js", text: `exports.sum = ${sum};\n` });
      const mended = { steps: [writes(3)], text: "Fixed." };
      const steps = resumes
        ? { steps: [{ read: "sum.js" }, writes(2), { write: "it's new.txt", text: "x" }], next: mended }
        : { ...mended, steps: [writes(3), { write: "it's new.txt", text: "x" }] };
      const result = await run("Fix it.", steps);
      expect(result).toMatchObject({
        status: "completed",
        text: "Fixed.",
        check: { passed: true, attempts: resumes ? 2 : 1 },
      });
      expect(result.sent.includes("sum is wrong")).toBe(resumes);
      expect([summary(result), treeOf(cwd)]).toEqual([["added it's new.txt", "modified sum.js"], first]);
      await reins.apply(result.changes);
      expect(treeOf(cwd)).toMatchObject({
        "sum.js": "exports.sum = 3;\n",
        "it's new.txt": expect.stringMatching(/^x\n?$/),
      });

      if (!resumes) return;
      const resumed = await run("Go on.", {}, { resume: result.sessionRef });
      expect([resumed.status, resumed.sent.includes("sum is wrong")]).toEqual(["completed", true]);
      if (!spec.history) return;
      expect((await reins.conversations()).map(({ sessionRef }) => sessionRef)).toEqual([result.sessionRef]);
      expect(JSON.stringify(await reins.history({ sessionRef: result.sessionRef }))).toContain("Go on.");
      expect((await run("And on.", {}, { continue: true })).sessionRef).toBe(result.sessionRef);
    });

    test.skipIf(isSampled(spec))(
      "in place, a run that is cancelled tells the file that it left, and that is reverted",
      async () => {
        const [cwd, cancel] = [checkout(), new AbortController()];
        const onRequest = () => "half.txt" in treeOf(cwd) && cancel.abort();
        const { reins } = await rig(spec, { cwd, permission: "edit", onRequest });
        const result = await reins.run({
          prompt: script({ steps: [{ write: "half.txt", text: "ha" }], hang: true }),
          signal: cancel.signal,
        });
        expect([result.status, summary(result)]).toEqual(["cancelled", ["added half.txt"]]);
        await reins.revert(result.changes);
        expect(treeOf(cwd)).toEqual({ "README.md": "hello\n" });
      },
    );
  });
}
