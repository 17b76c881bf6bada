import { randomBytes } from "node:crypto";
import { chmodSync, existsSync, readFileSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { checkout, git, scratch, writeFiles } from "../support/index.js";
import { aged, editor, lines, ownFolders, sh, summary, treeOf } from "./support.js";

beforeEach(() => void ownFolders());

describe.each(["in-place", "copy"])("%s", (workspace) => {
  /** Runs the edit, and proves that its changes lead from the first tree to the edited one and back. */
  async function roundTrip(cwd, act, root = cwd) {
    const { reins, edit } = await editor({ workspace });
    const first = treeOf(root);
    let edited;
    const result = await edit(cwd, (folder) => {
      typeof act === "string" ? sh(folder, act) : act(folder);
      edited = treeOf(folder.slice(0, folder.length - (cwd.length - root.length)));
    });
    expect(result.error).toBeUndefined();
    if (workspace === "in-place") await reins.revert(result.changes);
    expect(treeOf(root)).toEqual(first);
    await reins.apply(result.changes);
    expect(treeOf(root)).toEqual(edited);
    await reins.revert(result.changes);
    expect(treeOf(root)).toEqual(first);
    return result;
  }

  test("every kind of change is listed and counted, and git apply takes the patch", async () => {
    const cwd = aged(
      checkout({
        "a.txt": lines(5),
        "old.txt": lines(20),
        "gone.txt": "x\n",
        "run.sh": "true\n",
        "i.bin": Buffer.of(0, 1),
      }),
    );
    const result = await roundTrip(cwd, (folder) => {
      writeFiles(folder, { "a.txt": lines(5, { 2: "two" }), "i.bin": Buffer.of(0, 2, 255), 'é "x"\n.txt': "new" });
      sh(folder, "mv old.txt new.txt; rm gone.txt; chmod +x run.sh; ln -s a.txt link");
    });
    const file = (path, status, additions = 0, deletions = 0) => ({ path, status, additions, deletions });
    expect(result.changes.files).toEqual([
      file("a.txt", "modified", 1, 1),
      file("gone.txt", "deleted", 0, 1),
      file("i.bin", "modified"),
      file("link", "added", 1),
      { ...file("new.txt", "renamed"), from: "old.txt" },
      file("run.sh", "modified"),
      file('é "x"\n.txt', "added", 1),
    ]);
    git(cwd, "apply", join(scratch({ patch: result.changes.patch }), "patch"));
    expect(treeOf(cwd)).toMatchObject({ "i.bin": "\0\x02\xff", link: "-> a.txt", "run.sh": "x true\n" });
  });

  test("the user's earlier work is not in it, and their git folder stays as it is", async () => {
    const cwd = checkout({ "a.txt": lines(9), "b.txt": "b\n", ".gitignore": "out\n" });
    sh(
      cwd,
      "echo stashed >> b.txt; git stash -q; echo staged >> b.txt; git add b.txt; echo mine > note.txt; echo mine >> a.txt",
    );
    const before = treeOf(join(cwd, ".git"), { withGit: true });
    const { edit } = await editor({ workspace });
    const result = await edit(cwd, (folder) =>
      sh(folder, "sed -i 's/line 1/one/' a.txt; echo b > again.txt; echo x > out"),
    );
    expect(summary(result)).toEqual(["modified a.txt", "added again.txt"]);
    expect(result.changes.patch).not.toMatch(/mine|staged/);
    expect(treeOf(join(cwd, ".git"), { withGit: true })).toEqual(before);
  });

  test.each([
    ["text=auto", { ".gitattributes": "* text=auto\n" }],
    ["eol=crlf", { ".gitattributes": "*.txt text eol=crlf\n" }],
    ["no conversion", {}],
  ])("line endings and other encodings stay byte for byte, with %s", async (_, rules) => {
    const files = {
      "crlf.txt": "a\r\nb\r\n",
      "mixed.txt": "a\r\nb\n",
      "latin.txt": Buffer.from("caf\xe9\n", "latin1"),
    };
    const result = await roundTrip(
      aged(checkout({ ...rules, ...files })),
      "for f in *.txt; do printf 'c\\r\\n' >> $f; done",
    );
    expect(result.changes.files.map(({ additions, deletions }) => [additions, deletions])).toEqual(
      Array(3).fill([1, 0]),
    );
  });

  test("a repository with no commit, one with SHA-256, and an index that is split, compressed or sparse", async () => {
    for (const setUp of [
      "git init -q",
      "git init -q --object-format=sha256; git add .; git commit -qm a",
      "git init -q; git add .; git update-index --split-index",
      "git init -q; git add .; git update-index --index-version 4",
      "git init -q; mkdir far; touch far/x; git add .; git commit -qm a; git sparse-checkout set --sparse-index near",
    ]) {
      const cwd = scratch({ "a.txt": "a\n", "b.txt": "b\n" });
      sh(cwd, setUp);
      expect(summary(await roundTrip(aged(cwd), "echo more >> a.txt"))).toEqual(["modified a.txt"]);
    }
  });

  test("a link that moves into a folder of its own name", async () => {
    const cwd = checkout();
    sh(cwd, "ln -s README.md a");
    expect(summary(await roundTrip(cwd, "mv a t; mkdir a; mv t a/a"))).toEqual(["deleted a", "added a/a"]);
  });

  test("from a subfolder, paths are from the top", async () => {
    const root = checkout({ "pkg/a.txt": "a\n" });
    expect(summary(await roundTrip(join(root, "pkg"), "echo b >> a.txt", root))).toEqual(["modified pkg/a.txt"]);
  });

  test("a linked worktree with a submodule and a repository of its own in it", async () => {
    const [main, library, cwd] = [
      checkout(),
      checkout({ "lib.txt": lines(3), ".gitignore": "out\n" }),
      join(scratch(), "tree"),
    ];
    sh(main, `git submodule -q add ${library} lib; git commit -qm lib; git worktree add -q ${cwd}`);
    sh(cwd, `git submodule -q update --init; git clone -q ${library} nested; echo mine > lib/mine.txt`);
    const result = await roundTrip(
      cwd,
      "echo more | tee -a README.md lib/lib.txt nested/lib.txt lib/new.txt; git -C lib log -1",
    );
    expect(summary(result)).toEqual([
      "modified README.md",
      "modified lib/lib.txt",
      "added lib/new.txt",
      "modified nested/lib.txt",
    ]);
  });

  test("what the agent commits, or puts in a new repository, is still told", async () => {
    const result = await roundTrip(
      aged(checkout()),
      "echo b >> README.md; echo n > n.txt; git add .; git commit -qm x; git init -q sub; echo s > sub/s.txt",
    );
    expect(summary(result)).toEqual(["modified README.md", "added n.txt", "added sub/s.txt"]);
  });

  test("a file that git is told not to look at, and one that keeps its size and time", async () => {
    const cwd = aged(checkout({ "a.txt": "a\n", "b.txt": "b\n", "c.txt": "c\n", "d.txt": "d\n" }));
    sh(cwd, "git update-index --assume-unchanged a.txt; git update-index --skip-worktree b.txt; echo mine >> b.txt");
    const result = await roundTrip(cwd, "echo x | tee -a a.txt b.txt; mv c.txt t; mv d.txt c.txt; mv t d.txt");
    expect(summary(result)).toEqual(["modified a.txt", "modified b.txt", "modified c.txt", "modified d.txt"]);
  });

  test("an ignored file that the agent uncovers is not taken for new, and one that it makes there is", async () => {
    const cwd = checkout({ ".gitignore": ".env\nlib/\n" });
    writeFiles(cwd, { ".env": "SECRET=mine\n", "lib/old.js": "old\n" });
    const result = await roundTrip(cwd, ": > .gitignore; echo new > lib/new.js");
    expect(summary(result)).toEqual(["modified .gitignore", "added lib/new.js"]);
  });

  test("the user's own ignore rules count", async () => {
    const cwd = checkout();
    vi.stubEnv("XDG_CONFIG_HOME", scratch({ "git/ignore": "*.log\n" }));
    writeFiles(cwd, { ".git/info/exclude": "*.tmp\n" });
    const { edit } = await editor({ workspace });
    expect(summary(await edit(cwd, (folder) => sh(folder, "touch a.log a.tmp a.txt")))).toEqual(["added a.txt"]);
  });

  test("no git setting of the checkout or the agent runs anything", async () => {
    const [cwd, marks] = [checkout({ ".gitattributes": "* filter=x diff=x merge=x\n", "a.txt": lines(9) }), scratch()];
    const trap = (name) => `'touch ${marks}/${name}; cat'`;
    const arm = `git config filter.x.clean ${trap("clean")}; git config filter.x.smudge ${trap("smudge")}; git config diff.x.textconv ${trap("diff")}; git config merge.x.driver ${trap("merge")}; git config core.fsmonitor 'touch ${marks}/monitor'`;
    sh(cwd, arm);
    await roundTrip(cwd, `${arm}; echo x >> a.txt`);
    expect(treeOf(marks)).toEqual({});
    sh(cwd, "echo y >> a.txt; git diff");
    expect(Object.keys(treeOf(marks))).toEqual(["clean", "diff", "monitor", "smudge"]);
  });

  test("a secret is masked in the answer and stays in the patch", async () => {
    const apiKey = "sk-a1B2c3D4e5F6g7H8";
    const { edit } = await editor({ workspace, apiKey });
    const result = await edit(checkout(), (folder) => writeFileSync(join(folder, "key"), apiKey) ?? { text: apiKey });
    expect([result.text, result.changes.patch]).toEqual(["[redacted]", expect.stringContaining(`+${apiKey}`)]);
  });

  test("a run that fails, times out or is cancelled tells what it left", async () => {
    const { edit } = await editor({ workspace, killGraceMs: 0 });
    const cancel = new AbortController();
    const half = (then) => (folder) => writeFileSync(join(folder, "half.txt"), "ha") ?? then();
    const results = [
      await edit(
        checkout(),
        half(() => ({ error: { kind: "crashed" } })),
      ),
      await edit(
        checkout(),
        half(() => sleep(60_000, 0, { ref: false })),
        { timeoutMs: 3000 },
      ),
      await edit(
        checkout(),
        half(() => cancel.abort()),
        { signal: cancel.signal },
      ),
    ];
    expect(results.map((result) => [result.status, summary(result)])).toEqual(
      ["failed", "timeout", "cancelled"].map((status) => [status, ["added half.txt"]]),
    );
  });

  test("past a limit the files are listed, and the changes say why they have no patch", async () => {
    const { reins, edit } = await editor({ workspace });
    const huge = (folder) =>
      writeFiles(folder, { huge: "", "a.txt": "a" }) && truncateSync(join(folder, "huge"), 2 ** 31);
    const long = (folder) => writeFiles(folder, { huge: randomBytes(18 * 2 ** 20).toString("hex"), "a.txt": "a" });
    for (const [act, reason] of [
      [huge, /^huge is past the limit/],
      [long, /larger than the limit of 32 MiB/],
    ]) {
      const result = await edit(checkout(), act);
      expect(summary(result)).toEqual(["added a.txt", "added huge"]);
      expect(result.changes).toMatchObject({ patch: "", incomplete: expect.stringMatching(reason) });
      await expect(reins.apply(result.changes)).rejects.toThrow(/no patch/);
      rmSync(join(result.changes.copy ?? result.changes.root, "huge"));
    }
  });
});

test("there are no changes where nothing can be written, nor in place outside git", async () => {
  const { reins, edit } = await editor();
  const results = [await edit(checkout(), () => {}, { permission: "read-only" }), await edit(scratch(), () => {})];
  expect(results.map(({ changes }) => changes)).toEqual([undefined, undefined]);
  await expect(reins.apply(undefined)).rejects.toMatchObject({ code: "invalid-option" });
  const idle = await edit(checkout(), () => {}, { permission: "read-only", onApproval: () => true });
  expect(idle.changes).toMatchObject({ files: [], patch: "" });
});

test("where git ignores modes, a file that is executable on disk is not told as made so", async () => {
  const cwd = checkout({ "a.txt": "a\n" });
  git(cwd, "config", "core.fileMode", "false");
  chmodSync(join(aged(cwd), "a.txt"), 0o755);
  const { changes } = await (await editor()).edit(cwd, () => sh(cwd, "echo b >> a.txt"));
  expect(changes.patch).toMatch(/^diff --git a\/a.txt b\/a.txt\nindex \w+\.\.\w+ 100644\n/);
});

test("a folder that is swapped for a link gives nothing from beyond it", async () => {
  const [cwd, outside] = [checkout({ "src/a.txt": "a\n" }), scratch({ "a.txt": "private\n" })];
  const result = await (await editor()).edit(cwd, () => {
    rmSync(join(cwd, "src"), { recursive: true });
    symlinkSync(outside, join(cwd, "src"));
  });
  expect(summary(result)).toEqual(["added src", "deleted src/a.txt"]);
  expect(result.changes.patch).not.toContain("private");
});

test("a damaged index does not stop the run, whose changes say what went wrong", async () => {
  const cwd = writeFiles(checkout(), { ".git/index": "nonsense" });
  const { status, changes } = await (await editor()).edit(cwd, () => writeFiles(cwd, { "a.txt": "a" }));
  expect([status, changes.incomplete]).toEqual(["completed", expect.stringMatching(/could not be read.*index/s)]);
  expect(existsSync(join(cwd, "a.txt")) && readFileSync(join(cwd, ".git/index"), "utf8")).toBe("nonsense");
});
