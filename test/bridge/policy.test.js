import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { checkout, git, lacksProgram, processesWith, writeFiles } from "../support/index.js";
import { ownFolders } from "../workspace/support.js";
import { player } from "./support.js";

describe.skipIf(lacksProgram("bwrap"))("in the OS sandbox", () => {
  test("a command writes only where the posture does, and sees no secret", async () => {
    const cwd = checkout();
    const { play } = await player({
      cwd,
      apiKey: "sk-heron-123456789",
      env: { MY_TOKEN: "egret-123456789" },
      policy: { commands: ["touch", "env"] },
    });
    const program = (name) =>
      `await run("touch ${name} ../${name} .git/${name}"); return /ACME_API_KEY|MY_TOKEN/.test(await run("env"))`;
    const made = (name) => [".", "..", ".git"].map((folder) => existsSync(join(cwd, folder, name)));
    expect([(await play(program("looked"))).value, made("looked")]).toEqual([false, [false, false, false]]);
    expect([(await play(program("edited"), { permission: "edit" })).value, made("edited")]).toEqual([
      false,
      [true, false, false],
    ]);
    expect((await play("return 'ACME_API_KEY' in process.env && 'MY_TOKEN' in process.env")).value).toBe(true);
  });

  test("a command has a loopback of its own, and tells its exit code", async () => {
    const serving = `const s = require("http").createServer((_, r) => r.end("own")).listen(0, async () => {
      console.log(await (await fetch("http://127.0.0.1:" + s.address().port)).text()); process.exit(3); });`;
    const { play } = await player({ cwd: checkout({ "serve.js": serving }), policy: { commands: ["node"] } });
    const { value, ofType } = await play(`return run("node serve.js")`);
    expect(value).toMatch(/^own\s+It exited with code 3/);
    expect(ofType("tool.call")).toMatchObject([{ kind: "execute", command: "node serve.js" }]);
  });

  test("a cancel ends a command", async () => {
    const { reins } = await player({ policy: { commands: ["sleep"] } });
    const run = await reins.start({ prompt: `await run("sleep 71" + "7.17")` });
    await expect.poll(() => processesWith("sleep 717.17"), { timeout: 30_000 }).not.toEqual([]);
    run.cancel();
    expect([(await run.done()).status, processesWith("sleep 717.17")]).toEqual(["cancelled", []]);
  });

  test.for(["in-place", "copy"])(
    "denyRead holds against the vendor, a command and the check, %s",
    async (workspace) => {
      ownFolders();
      const cwd = checkout({ "config/.env": "heron\n", "a.txt": "one\n" });
      const { play } = await player({ cwd, workspace, permission: "edit", check: "! grep -r heron config" });
      const program = `fs.writeFileSync("a.txt", "two");
      return [await read("config/.env"), await run("cat config/.env"), await run("git log -p")].map((each) => each.includes("heron"))`;
      const commands = ["cat", "git log"];
      const held = await play(program, { policy: { commands, denyRead: [".env"] } });
      expect([held.value, held.changes.files.map(({ path }) => path)]).toEqual([[false, false, false], ["a.txt"]]);
      expect(readFileSync(join(cwd, "config/.env"), "utf8")).toBe("heron\n");
      const open = await play(program, {
        policy: { commands },
        check: { command: "! grep -r heron config", attempts: 1 },
      });
      expect([JSON.parse(open.text), open.check.passed]).toEqual([[true, true, true], false]);
    },
  );

  test("a denied file stays denied when the agent renames its folder", async () => {
    const { play } = await player({ permission: "edit" });
    const cwd = writeFiles(checkout(), { "config/key": "heron" });
    const program = `await run("mv config moved"); return [await run("cat moved/key config/key"), await read("moved/key")].join().includes("heron")`;
    const policy = { commands: ["mv", "cat"], denyRead: ["/config/key"] };
    expect((await play(program, { cwd, policy })).value).toBe(false);
    expect((await play(program, { cwd, policy })).value).toBe(false);
    expect((await play(program, { cwd, policy: { commands: policy.commands } })).value).toBe(true);
  });

  test("a version that only git's history holds is denied, and the rest of the history is not", async () => {
    const cwd = checkout({ ".env": "heron\n", "a.txt": "egret\n" });
    git(cwd, "rm", "-q", ".env", "a.txt");
    git(cwd, "commit", "-qm", "Remove");
    const { play } = await player({ cwd });
    const program = `return [await run("git show HEAD~:.env"), await run("git show HEAD~:a.txt")].join().match(/heron|egret/g)`;
    expect((await play(program, { policy: { commands: ["git show"], denyRead: [".env"] } })).value).toEqual(["egret"]);
    expect((await play(program, { policy: { commands: ["git show"] } })).value).toEqual(["heron", "egret"]);
  });

  test("a call's denyRead adds to the defaults', and both follow a fallback", async () => {
    const cwd = checkout({ a: "heron", b: "egret", c: "ibis" });
    const { play } = await player({ cwd, policy: { denyRead: ["a"] } });
    const program = `if (!process.argv.includes("spare")) await say({ type: "end", ok: false, reason: "not signed in" }), process.exit(1);
      return await read("a") + await read("b") + await read("c")`;
    const { value, attempts } = await play(program, { policy: { denyRead: ["b"] }, fallback: [{ model: "spare" }] });
    expect([attempts.length, value]).toEqual([2, "ibis"]);
  });
});
