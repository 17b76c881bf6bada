import { existsSync, readFileSync, realpathSync, rmSync, statSync, symlinkSync, truncateSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { deferred } from "../../src/util/timing.ts";
import { acmeReins } from "../support/fake-vendor.js";
import { checkout, lacksProgram, reinsCommand, scratch, writeFiles } from "../support/index.js";
import { aged, editor, host, ownFolders, sh, summary, treeOf } from "./support.js";

let env;
beforeEach(() => {
  env = ownFolders();
});

const copier = (settings) => editor({ workspace: "copy", ...settings });
/** What `act` gives inside a copy of `cwd`. */
async function inCopy(edit, cwd, act, options) {
  let seen;
  const { error } = await edit(
    cwd,
    async (copy) => {
      seen = await act(copy);
    },
    options,
  );
  expect(error).toBeUndefined();
  return seen;
}

test("a copy has uncommitted and ignored files, history, and refs of its own", async () => {
  const cwd = checkout({ ".gitignore": "node_modules\n", "a.txt": "a\n" });
  sh(
    cwd,
    "git tag v1; echo s >> a.txt; git stash -q; git pack-refs --all; echo b >> a.txt; mkdir node_modules; echo dep > node_modules/dep.js",
  );
  const state = () => [treeOf(cwd), treeOf(join(cwd, ".git"))];
  const [before, { edit }] = [state(), await copier()];
  const asked = "git status --short; git log --format=%s v1; git stash list; git for-each-ref --format='%(refname)'";
  const seen = await inCopy(edit, cwd, (copy) => [
    treeOf(copy),
    sh(copy, asked),
    basename(copy),
    sh(copy, "git commit -qam x; git branch mine; git tag -d v1; git gc -q") && 0,
  ]);
  expect(seen).toEqual([treeOf(cwd), " M a.txt\nfirst\nrefs/heads/main\nrefs/tags/v1\n", basename(cwd), 0]);
  expect(state()).toEqual(before);
  expect(await inCopy(edit, cwd, (copy) => sh(copy, asked))).toBe(seen[1]);
});

test("a folder outside git is copied, and its changes apply", async () => {
  const [cwd, { reins, edit }] = [scratch({ "a.txt": "a\n", "b.txt": "b\n" }), await copier()];
  for (const word of ["one", "two"]) {
    const result = await edit(cwd, (copy) => sh(copy, `echo ${word} >> a.txt`));
    expect(summary(result)).toEqual(["modified a.txt"]);
    await reins.apply(result.changes);
  }
  expect(treeOf(cwd, { withGit: true })).toEqual({
    "a.txt": expect.stringMatching(/^a\none\ntwo\n/),
    "b.txt": expect.any(String),
  });
});

test("links and launchers lead into the copy, and a link to elsewhere still leads there", async () => {
  const [cwd, beside] = [
    checkout({ ".gitignore": "node_modules\n.venv\n", "packages/lib/index.js": "original" }),
    scratch({ x: "beside" }),
  ];
  const alias = join(scratch(), "alias");
  symlinkSync(cwd, alias);
  const links = {
    near: "../packages/lib",
    absolute: `${cwd}/packages/lib`,
    around: `../../${basename(cwd)}/packages/lib`,
    aliased: `${alias}/packages/lib`,
  };
  writeFiles(cwd, {
    "node_modules/.bin/tool": `#!/bin/sh\ncat ${cwd}/packages/lib/index.js`,
    ".venv/lib/site-packages/lib.pth": `${cwd}/packages\n${cwd}-other\n`,
  });
  for (const [name, target] of Object.entries({ ...links, out: `../../${basename(beside)}` }))
    symlinkSync(target, join(cwd, "node_modules", name));
  const before = treeOf(cwd);
  const [copy, ...seen] = await inCopy((await copier()).edit, cwd, (folder) => [
    folder,
    sh(
      folder,
      `for name in ${Object.keys(links).join(" ")}; do printf " $name" >> node_modules/$name/index.js; done; node_modules/.bin/tool`,
    ),
    sh(folder, "cat node_modules/out/x .venv/lib/site-packages/lib.pth"),
  ]);
  expect(seen).toEqual(["original near absolute around aliased", `beside${copy}/packages\n${cwd}-other\n`]);
  expect(treeOf(cwd)).toEqual(before);
});

test("the next run has the same path, nothing of the run before, and only what has changed copied anew", async () => {
  const cwd = aged(checkout({ ".gitignore": "deps\n", "a.txt": "a\n", "same.txt": "s\n" }));
  writeFiles(cwd, { "deps/x/one.js": "1", "deps/y/two.js": "2" });
  const [{ edit }, outside] = [await copier(), scratch({ "two.js": "outside" })];
  const place = (copy) => [copy, statSync(join(copy, "same.txt")).ctimeMs];
  await edit(cwd, () => {});
  const first = await inCopy(edit, cwd, (copy) => {
    sh(
      copy,
      `cp -p deps/x/one.js t; printf 9 > deps/x/one.js; touch -r t deps/x/one.js; rm -r deps/y; ln -s ${outside} deps/y; mkdir -p empty deps/new; git init -q deps/new; echo x > .git/planted`,
    );
    return place(copy);
  });
  writeFiles(cwd, { "a.txt": "later\n", "deps/y/three.js": "3" });
  const second = await inCopy(edit, cwd, (copy) => [
    place(copy),
    treeOf(copy),
    ["empty", "deps/new", ".git/planted"].filter((name) => existsSync(join(copy, name))),
  ]);
  expect(second).toEqual([first, treeOf(cwd), []]);
  expect(treeOf(outside)).toEqual({ "two.js": "outside" });
  expect(statSync(join(env.XDG_CACHE_HOME, "reins/copies")).mode & 0o777).toBe(0o700);
});

test("a pool that lies in the checkout is not copied, and a home is refused", async () => {
  const cwd = checkout({ ".gitignore": ".cache\n" });
  vi.stubEnv("XDG_CACHE_HOME", join(cwd, ".cache"));
  const { edit } = await copier();
  for (const _ of [1, 2])
    expect(await inCopy(edit, cwd, (copy) => existsSync(join(copy, ".cache/reins/copies")))).toBe(false);
  await expect(edit(homedir(), () => {})).rejects.toMatchObject({ code: "invalid-option" });
});

test("a program that the original puts on PATH is not run for its copy", async () => {
  const marks = scratch();
  const cwd = checkout({ "bin/git": `#!/bin/sh\ntouch ${marks}/ran; exec /usr/bin/git "$@"` });
  const PATH = `${cwd}/bin:${process.env.PATH}`;
  vi.stubEnv("PATH", PATH);
  const reins = await acmeReins({ cwd, workspace: "copy", permission: "edit", sandbox: "external" });
  const { env: given } = JSON.parse((await reins.run({ prompt: '<<script {"echo":true}>>' })).text);
  expect([given.PATH.includes(cwd), treeOf(marks)]).toEqual([false, {}]);
  sh(cwd, "git status");
  expect(treeOf(marks), "control").toEqual({ ran: "" });
});

test.skipIf(lacksProgram("bwrap"))("even under full no write reaches the original", async () => {
  const writes = async (sandbox) => {
    const [cwd, elsewhere] = [checkout(), scratch()];
    const paths = [join(cwd, "x"), join(cwd, ".git/x"), join(elsewhere, "x")];
    const tools = [...paths, "own"].map((path) => ({ name: "write", input: { path } }));
    const reins = await acmeReins({ cwd, workspace: "copy", permission: "full", sandbox });
    return [paths, summary(await reins.run({ prompt: `<<script ${JSON.stringify({ tools })}>>` }))].map((list, at) =>
      at ? list : list.map(existsSync),
    );
  };
  expect(await writes("auto")).toEqual([[false, false, true], ["added own"]]);
  expect(await writes("external"), "control").toEqual([[true, true, true], ["added own"]]);
});

test("a session keeps its copy, and each turn tells its own changes", async () => {
  const [cwd, { reins, promptFor, edit }] = [checkout(), await copier()];
  const session = await reins.session({ cwd });
  const first = await session.run({ prompt: promptFor((copy) => sh(copy, "echo 1 > a.txt")) });
  await edit(cwd, (copy) => sh(copy, "echo other > a.txt"));
  const second = await session.run({ prompt: promptFor((copy) => sh(copy, "echo 2 >> a.txt")) });
  expect([summary(first), summary(second)]).toEqual([["added a.txt"], ["modified a.txt"]]);
  for (const { changes } of [first, second]) await reins.apply(changes);
  expect(treeOf(cwd)["a.txt"]).toBe("1\n2\n");
  await expect(session.fork()).rejects.toMatchObject({ code: "unsupported-option" });
  await session.close();
  expect((await reinsCommand(["doctor"], { env })).stdout).toMatch(/copies +ok +2 in .*, 0 in use/);
});

describe("a fallback after a failed edit", () => {
  const failsFirst = (seen) => (copy) => {
    seen.push(treeOf(copy));
    writeFiles(copy, { [`try-${seen.length}.txt`]: "x", "README.md": `try ${seen.length}\n` });
    return seen.length === 1 ? { tools: [{ name: "write", kind: "edit" }], error: { kind: "overloaded" } } : undefined;
  };
  const fallback = [{ agent: "spare" }];

  test("starts from a clean copy, where in place it is not tried", async () => {
    const [cwd, seen, { edit }] = [checkout(), [], await copier({ fallback })];
    const result = await edit(cwd, failsFirst(seen));
    expect([result.agent, summary(result), seen]).toEqual([
      "spare",
      ["modified README.md", "added try-2.txt"],
      [treeOf(cwd), treeOf(cwd)],
    ]);
    expect(await edit(cwd, failsFirst([]), { workspace: "in-place" })).toMatchObject({
      agent: "fake",
      status: "failed",
    });
  });

  test("keeps a session's earlier turns", async () => {
    const [seen, { reins, promptFor }] = [[], await copier({ fallback })];
    const session = await reins.session({ cwd: checkout() });
    await session.run({ prompt: promptFor((copy) => writeFiles(copy, { "earlier.txt": "x" })) });
    expect(summary(await session.run({ prompt: promptFor(failsFirst(seen)) }))).toEqual([
      "modified README.md",
      "added try-2.txt",
    ]);
    expect(seen).toEqual(Array(2).fill({ "README.md": "hello\n", "earlier.txt": "x" }));
  });

  test("that cannot start leaves the first attempt's changes", async () => {
    const result = await (await copier({ fallback: [{ agent: "amp", command: "/missing" }] })).edit(
      checkout(),
      failsFirst([]),
    );
    expect([result.status, summary(result)]).toEqual(["failed", ["modified README.md", "added try-1.txt"]]);
  });
});

describe("the pool", () => {
  test("gives runs at once a copy each, and makes the rest wait past its count", async () => {
    const [cwd, { edit }] = [checkout(), await copier({ copies: { max: 2 } })];
    const [two, folders] = [deferred(), []];
    const results = await Promise.all(
      [1, 2, 3, 4].map((n) =>
        edit(cwd, async (copy) => {
          if (folders.push(copy) === 2) two.resolve();
          await two.promise;
          writeFiles(copy, { [`${n}.txt`]: "x" });
        }),
      ),
    );
    expect([new Set(folders).size, results.map(summary)]).toEqual([2, [1, 2, 3, 4].map((n) => [`added ${n}.txt`])]);
  });

  test("refuses where sessions hold every copy", async () => {
    const [cwd, { reins, edit, promptFor }] = [checkout(), await copier({ copies: { max: 1 } })];
    await (await reins.session({ cwd })).run({ prompt: promptFor(() => {}) });
    expect((await edit(cwd, () => {})).error.message).toMatch(/hold all 1 copies/);
  });

  test("empties the oldest to keep its count and its size, and refuses a checkout that is too large", async () => {
    const sized = (mebibytes) => scratch({ data: Buffer.alloc(mebibytes * 2 ** 20) });
    for (const copies of [{ max: 2 }, { maxGiB: 2.5 / 1024 }]) {
      const [{ edit }, folders] = [await copier({ copies }), []];
      for (const _ of [1, 2, 3]) folders.push(await inCopy(edit, sized(1), (copy) => copy));
      expect(folders.map(existsSync)).toEqual([false, true, true]);
    }
    const { error } = await (await copier({ copies: { maxGiB: 2.5 / 1024 } })).edit(sized(3), () => {});
    expect(error.message).toMatch(/Raise copies.maxGiB/);
  });

  test("is shared between processes", async () => {
    const [cwd, meeting] = [checkout(), scratch()];
    const hosts = [1, 2, 3].map((n) =>
      host(`act = async (copy) => {
        fs.writeFileSync(copy + "/${n}.txt", ""), fs.writeFileSync("${meeting}/${n}", "");
        while (fs.readdirSync("${meeting}").length < 3) await new Promise((done) => setTimeout(done, 10));
      };
      console.log((await reins.run({ cwd: "${cwd}", prompt: "Go", workspace: "copy" })).changes.files.map(({ path }) => path).join());`),
    );
    expect((await Promise.all(hosts)).map(({ stdout }) => stdout)).toEqual(["1.txt", "2.txt", "3.txt"]);
  });

  test("saves what a killed host's agent had done, and then uses its copy again", async () => {
    const cwd = checkout();
    const { stdout: left } = await host(`act = (copy) => {
        fs.writeFileSync(copy + "/work.txt", "hours of it"), fs.writeSync(1, copy);
        process.kill(process.pid, "SIGKILL");
      };
      await reins.run({ cwd: "${cwd}", prompt: "Go", workspace: "copy" });`);
    const notices = [];
    const onEvent = ({ message }) => message && notices.push(message);
    expect(await inCopy((await copier()).edit, cwd, (copy) => [copy, treeOf(copy)], { onEvent })).toEqual([
      left,
      treeOf(cwd),
    ]);
    const [, id] = /reins changes show (\w+)/.exec(notices[0]);
    expect((await reinsCommand(["changes", "apply", id], { env })).exitCode).toBe(0);
    expect(readFileSync(join(cwd, "work.txt"), "utf8")).toBe("hours of it");
  });

  test("keeps a copy that has the only record of the work, until that is dropped", async () => {
    const [cwd, { edit }] = [checkout(), await copier()];
    const { changes } = await edit(
      cwd,
      (copy) => writeFiles(copy, { huge: "" }) && truncateSync(join(copy, "huge"), 2 ** 30),
    );
    expect(await inCopy(edit, cwd, (copy) => copy)).not.toBe(changes.copy);
    expect(existsSync(join(changes.copy, "huge"))).toBe(true);
    expect((await reinsCommand(["doctor"], { env })).stdout).toContain(`${changes.copy} has the only record`);
    await reinsCommand(["changes", "drop", changes.id], { env });
    expect(existsSync(changes.copy)).toBe(false);
  });

  test("forgets the copies of a checkout that is gone", async () => {
    const [gone, { edit }] = [checkout(), await copier()];
    const slot = dirname(dirname(await inCopy(edit, gone, (copy) => realpathSync(copy))));
    rmSync(gone, { recursive: true });
    await edit(checkout(), () => {});
    expect(existsSync(slot)).toBe(false);
  });
});
