import { chmodSync, existsSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { checkout, git, lacksProgram, reinsCommand, scratch, writeFiles } from "../support/index.js";
import { editor, host, lines, ownFolders, sh, treeOf } from "./support.js";

let env;
beforeEach(() => {
  env = ownFolders();
});

async function onCopy(cwd, line) {
  const { reins, edit } = await editor({ workspace: "copy" });
  return { reins, changes: JSON.parse(JSON.stringify((await edit(cwd, (copy) => sh(copy, line))).changes)) };
}

test.each(["committed", "uncommitted", "outside git"])(
  "later edits to other lines are merged both ways, in a file that is %s",
  async (state) => {
    const cwd = state === "outside git" ? scratch() : checkout({ "a.txt": state === "committed" ? lines(9) : "old\n" });
    const { reins, changes } = await onCopy(writeFiles(cwd, { "a.txt": lines(9) }), "sed -i 's/line 5/agent/' a.txt");
    writeFiles(cwd, { "a.txt": lines(9, { 3: "user" }) });
    await reins.apply(changes);
    expect(treeOf(cwd)["a.txt"]).toBe(lines(9, { 3: "user", 5: "agent" }));
    writeFiles(cwd, { "a.txt": lines(9, { 3: "user", 5: "agent", 7: "later" }) });
    await reins.revert(changes);
    expect(treeOf(cwd)["a.txt"]).toBe(lines(9, { 3: "user", 7: "later" }));
  },
);

test.each([
  ["the same line", "sed -i 's/line 5/agent/' a.txt", "sed -i 's/line 5/user/' a.txt", "a.txt"],
  ["a deleted file", "echo x >> a.txt", "rm a.txt", "a.txt"],
  ["an edit of a file to delete", "rm a.txt", "echo x >> a.txt", "a.txt"],
  ["a new file of the same name", "echo agent > n.txt", "echo user > n.txt", "n.txt"],
  ["a rename's target", "mv a.txt n.txt", "echo user > n.txt", "n.txt"],
  ["a binary file", "printf '\\0agent' > i.bin", "printf '\\0user' > i.bin", "i.bin"],
  ["a folder in a new file's place", "echo x > n", "mkdir n; echo user > n/mine", "n"],
  ["a file in a new folder's place", "mkdir n; echo x > n/x", "echo user > n", "n/x"],
])("%s is a conflict, and nothing is changed", async (_, agent, user, path) => {
  const cwd = checkout({ "a.txt": lines(9), "0.txt": "", "i.bin": Buffer.of(0) });
  const { reins, changes } = await onCopy(cwd, `echo x | tee 0.txt z.txt; ${agent}`);
  sh(cwd, user);
  const before = treeOf(cwd);
  await expect(reins.apply(changes)).rejects.toMatchObject({
    code: "conflict",
    files: agent.startsWith("mv") ? ["a.txt", path] : [path],
    message: expect.stringContaining(path),
  });
  expect(treeOf(cwd)).toEqual(before);
});

test("changes go to another checkout, whose index stays as it is, and a private file stays private", async () => {
  const [cwd, other] = [checkout({ "pkg/a.txt": lines(9) }), scratch()];
  git(other, "clone", "-q", cwd, ".");
  chmodSync(join(other, "pkg/a.txt"), 0o600);
  const { reins, changes } = await onCopy(cwd, "echo x >> pkg/a.txt");
  await reins.apply(changes, { cwd: join(other, "pkg") });
  expect([git(other, "status", "--short"), git(cwd, "status", "--short")]).toEqual([" M pkg/a.txt\n", ""]);
  expect(statSync(join(other, "pkg/a.txt")).mode & 0o777).toBe(0o600);
  await expect(reins.apply({ ...changes, root: "/gone" })).rejects.toThrow(/Name the checkout with cwd/);
});

test("no patch writes outside the checkout, into .git or through a link", async () => {
  const [cwd, outside] = [checkout(), scratch()];
  symlinkSync(outside, join(cwd, "out"));
  const { reins, changes } = await onCopy(cwd, "echo x > TARGET");
  const aimed = (path) => reins.apply({ ...changes, patch: changes.patch.replaceAll("TARGET", path) });
  for (const path of [`..${outside.slice(outside.lastIndexOf("/"))}/x`, ".git/hooks/pre-commit", ".GIT/x", "out/x"])
    await expect(aimed(path), path).rejects.toMatchObject({ name: "ReinsError" });
  expect([treeOf(outside), existsSync(join(cwd, ".git/hooks/pre-commit"))]).toEqual([{}, false]);
  await aimed("inside/x");
  expect(treeOf(cwd)["inside/x"], "control").toBe("x\n");
});

test("a cancel changes nothing, and applies at once each land", async () => {
  const cwd = checkout({ "a.txt": lines(20) });
  const all = [];
  for (const n of [2, 9, 16]) all.push(await onCopy(cwd, `sed -i '${n}s/.*/x/' a.txt`));
  const cancel = new AbortController();
  const cancelled = all[0].reins.apply(all[0].changes, { signal: cancel.signal });
  setTimeout(() => cancel.abort(), 1);
  await expect(cancelled).rejects.toMatchObject({ name: "AbortError" });
  expect(treeOf(cwd)).toEqual({ "a.txt": lines(20) });
  await Promise.all(all.map(({ reins, changes }) => reins.apply(changes)));
  expect(treeOf(cwd)).toEqual({ "a.txt": lines(20, { 2: "x", 9: "x", 16: "x" }) });
});

/** Makes the `count`th write or rename of an apply kill its host, or fail as on a full disk. */
const faultAt = (count, fault) => `import { syncBuiltinESMExports } from "node:module";
  let calls = 0;
  for (const name of ["renameSync", "writeFileSync", "mkdirSync", "rmSync", "rmdirSync"]) {
    const real = fs[name];
    fs[name] = (...args) => {
      if (String(args).includes(root) && ++calls === ${count}) ${fault};
      return real(...args);
    };
  }
  syncBuiltinESMExports();`;

test.each([
  ["a kill", 'process.kill(process.pid, "SIGKILL")'],
  ["a failed write", 'throw new Error("ENOSPC: no space left on device")'],
])("%s at any step leaves the files as they were, or whole and with the way to finish", async (_, fault) => {
  const files = { "a.txt": "a\n", "gone/b.txt": "b\n", c: "c\n" };
  const { changes } = await onCopy(checkout(files), "echo x >> a.txt; rm -r gone c; mkdir c; echo new > c/d");
  const edited = { "a.txt": "a\nx\n", "c/d": "new\n" };
  const states = new Set();
  for (let count = 1; !states.has("no fault"); count++) {
    const root = checkout(files);
    const { exitCode, stderr } = await host(
      `const root = "${root}"; ${faultAt(count, fault)} await reins.apply(${JSON.stringify(changes)}, { cwd: root });`,
    );
    const { ".reins-apply/HOW-TO-FINISH.txt": advice, ...rest } = treeOf(root);
    const own = Object.fromEntries(Object.entries(rest).filter(([path]) => !path.startsWith(".reins-apply/")));
    const state = Object.keys({ files, edited }).find(
      (name) =>
        JSON.stringify(Object.entries({ files, edited }[name]).sort()) === JSON.stringify(Object.entries(own).sort()),
    );
    states.add(state ?? "halfway");
    const hasLeftovers = existsSync(join(root, ".reins-apply"));
    if (exitCode === 0 && !hasLeftovers) states.add("no fault");
    if (exitCode === 1) expect([state, /no file was changed/.test(stderr)]).toEqual(["files", true]);
    if (state === "files")
      expect(
        (
          await reinsCommand(["changes", "apply", join(scratch({ "c.json": changes }), "c.json"), "--cwd", root], {
            env,
          })
        ).exitCode,
      ).toBe(0);
    if (!state) {
      for (const [path, text] of Object.entries(own)) expect([files[path], edited[path]]).toContain(text);
      expect((await reinsCommand(["changes"], { env })).stderr).toContain(advice.trim());
      expect((await reinsCommand(/: reins (.*)/.exec(advice)[1].split(" "), { cwd: root, env })).exitCode).toBe(0);
    }
    expect(state === "edited" ? own : treeOf(root)).toEqual(edited);
  }
  expect(states.has("halfway")).toBe(fault.includes("kill"));
});

test.skipIf(lacksProgram("unshare"))("a disk that is really full leaves the files as they were", async () => {
  const cwd = checkout({ "a.txt": "a\n" });
  const { changes } = await onCopy(cwd, "echo x >> a.txt; head -c 300000 /dev/zero > big.bin");
  const small = scratch();
  const within = [
    "unshare",
    "-rm",
    "sh",
    "-c",
    `mount -t tmpfs -o size=128k none ${small} && echo a > ${small}/a.txt && exec "$@"`,
    "sh",
  ];
  const { stdout } = await host(
    `await reins.apply(${JSON.stringify(changes)}, { cwd: "${small}" }).catch(({ message }) => console.log(message));
    console.log(fs.readdirSync("${small}").join(), fs.readFileSync("${small}/a.txt", "utf8"));`,
    { within },
  );
  expect(stdout).toMatch(/no file was changed: ENOSPC.*\na\.txt a\n$/);
});
