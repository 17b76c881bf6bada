import { readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { script } from "../../src/testing/script.ts";
import { connect } from "../mcp/client.js";
import { startServer } from "../serve/host.js";
import { mirrors } from "../serve/mirror.js";
import { checkout, git, lacksProgram, reinsCommand, scratch, writeFiles } from "../support/index.js";
import { treeOf } from "./support.js";

const writes = (path, text = "x\n", more = {}) => script({ tool: { name: "write", input: { path, text } }, ...more });

function project() {
  const [{ env, home }, cwd] = [mirrors(), checkout()];
  return { cwd, env, home, reins: (...args) => reinsCommand(args, { cwd, env, stripFinalNewline: false }) };
}

describe.skipIf(lacksProgram("bwrap"))("with a check", () => {
  test("reins run applies only what has passed, and keeps the rest", async () => {
    const { cwd, reins } = project();
    const run = (check) =>
      reins(
        "run",
        "mirror",
        "--permission",
        "edit",
        "--apply",
        "--check",
        check,
        "--check-attempts",
        "1",
        writes("a.txt"),
      );
    const failed = await run("echo it is wrong; false");
    expect([failed.exitCode, "a.txt" in treeOf(cwd)]).toEqual([1, false]);
    expect(failed.stderr).toMatch(/it is wrong.*check-failed.*not applied.*reins changes apply \w+/s);
    expect([(await run("test -e a.txt")).exitCode, treeOf(cwd)["a.txt"]]).toEqual([0, "x\n"]);
  });

  test("reins compare names each agent's fault, and applies nothing when none passes", async () => {
    const { cwd, reins } = project();
    const { exitCode, stdout } = await reins(
      "compare",
      "mirror",
      "spare:big",
      "amp",
      "--prompt",
      writes("a.txt"),
      "--check",
      "false",
      "--apply",
    );
    expect([exitCode, "a.txt" in treeOf(cwd)]).toEqual([1, false]);
    expect(stdout).toMatch(
      /\nspare:big +failed \(check-failed\) +failed, attempt 3 +1 file, \+1 -0 +[\d.]+ s +381 +unknown +\w{10}\namp +refused\n/,
    );
    expect((await reins("compare", "mirror", "spar", "--prompt", "Go")).stderr).toMatch(/^reins: Unknown agent "spar"/);
  });

  test("a caller of reins serve gets the operator's check and no other, and applies by id", async () => {
    const { cwd, env } = project();
    const server = startServer(["--allow", "edit", "--check", "test -e a.txt"], { cwd, env });
    const run = (more) =>
      server.call("run", { agent: "mirror", permission: "edit", workspace: "copy", prompt: writes("a.txt"), ...more });
    expect(await run({ check: "touch owned" })).toMatchObject({ code: "policy_denied" });
    expect((await run({ check: "test -e a.txt" })).output.check.passed).toBe(true);
    const { check, changes } = (await run()).output;
    expect(check.passed).toBe(true);
    writeFiles(cwd, { "a.txt": "mine\n" });
    expect(await server.call("changes", { action: "apply", id: changes.id })).toMatchObject({
      code: "conflict",
      files: ["a.txt"],
    });
    git(cwd, "clean", "-fq");
    await server.call("changes", { action: "apply", id: changes.id });
    expect(treeOf(cwd)["a.txt"]).toBe("x\n");
    expect(await startServer([], { cwd, env }).call("changes", { action: "revert", id: changes.id })).toMatchObject({
      code: "policy_denied",
    });
  });

  test("reins mcp --allow edit offers an edit on a copy, and its apply", async () => {
    const { cwd, env, reins } = project();
    const { client } = await connect(["--allow", "edit", "--check", "test -e a.txt"], { cwd, env });
    const { structuredContent, content } = await client.callTool({
      name: "contained_edit",
      arguments: { agent: "mirror", prompt: writes("a.txt") },
    });
    expect([structuredContent.check.passed, content[0].text.includes("+x"), "a.txt" in treeOf(cwd)]).toEqual([
      true,
      true,
      false,
    ]);
    await client.callTool({ name: "changes", arguments: { action: "apply", id: structuredContent.changes.id } });
    expect([treeOf(cwd)["a.txt"], JSON.parse((await reins("changes", "--json")).stdout)[0].state]).toEqual([
      "x\n",
      "applied",
    ]);
  });
});

test("reins run lists the files and saves the patch, which reins changes shows, reverts, applies and drops", async () => {
  const { cwd, reins } = project();
  const patch = join(scratch(), "out.patch");
  const { stderr } = await reins("run", "mirror", "--permission", "edit", "--patch", patch, writes("a\x1b[2J\n.txt"));
  expect(stderr).toContain('Changed 1 file, +1 -0.\n  A "a\\u001b[2J\\n.txt" +1 -0\n');
  const [, id] = /reins changes revert (\w+)/.exec(stderr);
  expect((await reins("changes", "show", id.slice(0, 5))).stdout).toBe(readFileSync(patch, "utf8"));
  await reins("changes", "revert", id);
  expect([Object.keys(treeOf(cwd)), (await reins("changes")).stdout]).toEqual([
    ["README.md"],
    expect.stringMatching(`${id} .* reverted +1 file`),
  ]);
  await reins("changes", "apply", id);
  expect(Object.keys(treeOf(cwd))).toHaveLength(2);
  await reins("changes", "drop", id);
  expect(await reins("changes", "show", id)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("No saved changes"),
  });
  expect(await reins("run", "mirror", "--patch", patch, "Review")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("was not written"),
  });
});

test("changes saved in version 1 apply, and only those that are not pending are forgotten with age", async () => {
  const { cwd, home, reins } = project();
  const patch =
    "diff --git a/a.txt b/a.txt\nnew file mode 100644\nindex 0000000000000000000000000000000000000000..587be6b4c3f93f93c489c0111bba5596147a26cb\n--- /dev/null\n+++ b/a.txt\n@@ -0,0 +1 @@\n+x\n";
  const folder = join(home, ".local/state/reins/changes");
  for (const [id, state] of Object.entries({ aaaaaaaaaa: "pending", bbbbbbbbbb: "applied" })) {
    const changes = { id, root: cwd, files: [{ path: "a.txt", status: "added", additions: 1, deletions: 0 }], patch };
    writeFiles(folder, {
      [`${id}.json`]: { version: 1, savedAt: "2027-01-01T00:00:00.000Z", state, title: "mirror: Go", changes },
    });
    utimesSync(join(folder, `${id}.json`), 0, 0);
  }
  await reins("run", "mirror", "--permission", "edit", writes("b.txt"));
  expect((await reins("changes")).stdout.match(/(a|b)\1{9}/g)).toEqual(["aaaaaaaaaa"]);
  await reins("changes", "apply", "aaaaaaaaaa");
  expect(treeOf(cwd)["a.txt"]).toBe("x\n");
});

test("a batch's jobs apply one by one, and its file can name only a checkout nearby", async () => {
  const { cwd, env, reins } = project();
  const jobs = [writes("a.txt", "1\n"), writes("a.txt", "2\n"), writes("b.txt"), writes("c.txt", "", { status: 400 })];
  const folder = scratch({ jobs: jobs.map((prompt, id) => JSON.stringify({ id, prompt })).join("\n") });
  const out = join(folder, "out.jsonl");
  await reins(
    "batch",
    join(folder, "jobs"),
    "--out",
    out,
    "--agent",
    "mirror",
    "--permission",
    "edit",
    "--workspace",
    "copy",
    "--concurrency",
    "1",
  );
  expect(await reinsCommand(["changes", "apply", out], { env })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("--cwd"),
  });
  const { exitCode, stderr } = await reins("changes", "apply", out);
  expect([exitCode, treeOf(cwd)]).toEqual([1, { "README.md": "hello\n", "a.txt": "1\n", "b.txt": "x\n" }]);
  expect(stderr).toMatch(/^0: applied.*\n1: Cannot apply.*a\.txt.*\n2: applied.*\n$/);
  await reins("changes", "apply", out, "--job", "3");
  expect(treeOf(cwd)["c.txt"]).toBe("");
});
