import { execFileSync } from "node:child_process";
import { readdirSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readContext, renderAttachment, shareOut } from "../../src/frontends/mcp/context.ts";
import { Policy } from "../../src/frontends/server/policy.ts";
import { excerpt, textSource } from "../../src/util/excerpt.ts";
import { checkout, git, scratch, writeFiles } from "../support/index.js";

const read = (cwd, ...refs) => readContext(new Policy({ config: {} }, { cwd }), refs);
const textOf = async (cwd, ref) => (await read(cwd, ref))[0].text;

test("files are read under the root alone", async () => {
  const parent = scratch({
    "root/a.txt": "\uFEFFcafé\r\n",
    "root/empty": "",
    "root/sub/b": "",
    "secret.txt": "secret",
  });
  const root = join(parent, "root");
  symlinkSync(join(parent, "secret.txt"), join(root, "out"));
  symlinkSync(parent, join(root, "up"));
  symlinkSync("a.txt", join(root, "in"));
  for (const ref of ["a.txt", "./sub/../a.txt", "in", join(root, "a.txt")])
    expect(await textOf(root, ref)).toBe("café\r\n");
  expect(await textOf(root, "empty")).toBe("");
  for (const ref of ["../secret.txt", join(parent, "secret.txt"), "out", "up/secret.txt"]) {
    await expect(read(root, ref)).rejects.toMatchObject({ code: "policy_denied" });
    expect(await textOf(parent, join(ref.startsWith("/") ? "" : "root", ref))).toBe("secret");
  }
});

test("what is not a text file is refused by name", async () => {
  const root = scratch({
    "utf16.txt": Buffer.from("\uFEFFhello", "utf16le"),
    "latin1.txt": Buffer.from("café au lait", "latin1"),
    "sub/a": "",
    huge: "",
  });
  execFileSync("mkfifo", [join(root, "pipe")]);
  truncateSync(join(root, "huge"), 5 * 2 ** 30);
  const causes = {
    "utf16.txt": "UTF-16",
    "latin1.txt": "UTF-8",
    sub: "not a file",
    pipe: "not a file",
    huge: "binary",
    gone: "does not exist",
  };
  for (const [ref, cause] of Object.entries(causes))
    await expect(read(root, ref)).rejects.toThrow(new RegExp(`"${ref}".*${cause}`));
});

test("a large file does not crowd out a small one", async () => {
  const root = scratch({ big: "x".repeat(1e6), small: "y".repeat(1000) });
  const [big, small] = await read(root, "big", "small", "big");
  expect([big.omittedBytes, small.omittedBytes]).toEqual([1e6 - (200_000 - 1000), 0]);
});

test("git diff shows all uncommitted work under the root, and nothing beside it", async () => {
  const cwd = checkout({ "root/staged": "old\n", "root/unstaged": "old\n", beside: "old\n" });
  const root = join(cwd, "root");
  expect(await textOf(root, "git diff")).toBe("(no changes)");
  writeFiles(cwd, {
    "root/staged": "in index\n",
    "root/unstaged": "on disk\n",
    "root/café": "",
    beside: "SECRET\n",
    "SECRET.txt": "",
  });
  git(cwd, "add", "root/staged", "beside");
  const all = await textOf(root, " git  diff ");
  expect(all).toMatch(/\+in index.*\+on disk.*Untracked.*\ncafé\n/s);
  const staged = await textOf(root, "git diff --staged");
  expect(staged).toMatch(/\+in index\n$/);
  git(cwd, "commit", "-qm", "second");
  const range = await textOf(root, "git diff HEAD~1...HEAD");
  expect(range).toBe(staged);
  expect(all + range).not.toContain("SECRET");

  const blob = (revision) => git(cwd, "rev-parse", `${revision}:beside`).trim();
  for (const rest of [
    "--output=x",
    "HEAD:beside",
    "--no-index a b",
    "HEAD -- ../beside",
    "; ls",
    "../beside",
    "nobranch",
    blob("HEAD"),
    `${blob("HEAD~1")}..${blob("HEAD")}`,
  ]) {
    await expect(read(root, `git diff ${rest}`)).rejects.toMatchObject({ code: "invalid_params" });
  }
});

test("a tree from beside the root cannot be named as a revision", async () => {
  const cwd = checkout({ "root/a": "a\n", "private/root/key": "SECRET\n" });
  const tree = git(cwd, "rev-parse", "HEAD:private").trim();
  expect(git(join(cwd, "root"), "diff", "--relative", tree, "--", ".")).toContain("SECRET");
  await expect(read(join(cwd, "root"), `git diff ${tree}`)).rejects.toMatchObject({ code: "invalid_params" });
});

test("git diff works before the first commit, and names the cause outside a checkout", async () => {
  const cwd = scratch({ a: "first\n" });
  await expect(read(cwd, "git diff")).rejects.toThrow("not a git checkout");
  git(cwd, "init", "-q");
  git(cwd, "add", "a");
  expect(await textOf(cwd, "git diff")).toContain("+first");
});

test("git diff executes nothing of the checkout", async () => {
  const marks = scratch();
  const cwd = checkout({ a: "old\n", b: "old\n", ".gitattributes": "a diff=conv filter=tidy\n" });
  const mark = (name) =>
    join(
      writeFiles(cwd, { [`.git/${name}`]: `#!/bin/sh\ntouch ${marks}/${name}\n[ ${name} != clean ] || cat\n` }),
      ".git",
      name,
    );
  const commands = {
    "core.fsmonitor": "monitor",
    "diff.external": "external",
    "diff.conv.textconv": "textconv",
    "filter.tidy.clean": "clean",
  };
  for (const [key, name] of Object.entries(commands)) git(cwd, "config", key, mark(name));
  writeFiles(cwd, { a: "new a\n", b: "new b\n" });

  expect(await textOf(cwd, "git diff")).toMatch(/\+new a.*\+new b/s);
  expect(readdirSync(marks)).toEqual([]);
  for (const flag of ["--ext-diff", "--no-ext-diff"]) git(cwd, "diff", flag);
  expect(readdirSync(marks).sort()).toEqual(Object.values(commands).sort());
});

test("an excerpt is a true head and tail within the limit, and accounts for every byte", () => {
  fc.assert(
    fc.property(
      fc.string({ unit: fc.constantFrom("a", "é", "€", "😀"), maxLength: 60 }),
      fc.nat(100),
      (text, limit) => {
        const { text: kept, omittedBytes } = excerpt(textSource(text), limit);
        const [head, tail = ""] = kept.split(/\n\[….*…\]\n/);
        expect(text.startsWith(head) && text.endsWith(tail)).toBe(true);
        expect(Buffer.byteLength(head + tail)).toBeLessThanOrEqual(limit);
        expect(Buffer.byteLength(head + tail) + omittedBytes).toBe(Buffer.byteLength(text));
        expect(omittedBytes > 0).toBe(Buffer.byteLength(text) > limit);
      },
    ),
    { seed: 7, numRuns: 300 },
  );
});

test("shares use the whole cap and no more", () => {
  const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
  fc.assert(
    fc.property(fc.array(fc.nat(500)), fc.nat(2000), (sizes, total) => {
      const shares = shareOut(sizes, total);
      expect(sum(shares)).toBe(Math.min(total, sum(sizes)));
      expect(shares.every((share, index) => share <= sizes[index])).toBe(true);
    }),
    { seed: 7 },
  );
});

test("attached text cannot close its own fence", () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom("`", "```", "\n", "a") }), (text) => {
      const [, fence, ...rest] = renderAttachment({ ref: "a\n```", text }).split("\n");
      expect(rest.join("\n")).toBe(`${text}\n${fence}`);
      expect(text).not.toContain(fence);
    }),
    { seed: 7 },
  );
});
