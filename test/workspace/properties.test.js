import { execFileSync } from "node:child_process";
import { chmodSync, lstatSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fuzzing, git, scratch } from "../support/index.js";
import { editor, ownFolders, treeOf } from "./support.js";

const settings = fuzzing(25);

const name = fc.constantFrom("a", "b", "c d", "-e", 'q"\\', "t\tn\n", "\xc3\xa9", "\xff", "*", ":f");
const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));
const line = fc.constantFrom(
  "one\n",
  "two\n",
  "three\r\n",
  "\n",
  "caf\xe9\n",
  "\xc3\xa9\n",
  "diff --git a/x b/x\n",
  "-- \n",
  "end",
  "\0\x01",
);
const content = fc.array(line, { maxLength: 12 }).map((lines) => lines.join(""));
const pick = fc.nat(50);
const step = fc.oneof(
  { weight: 4, arbitrary: fc.record({ write: path, content }) },
  { weight: 2, arbitrary: fc.record({ append: pick, content }) },
  fc.record({ remove: pick }),
  fc.record({ chmod: pick }),
  fc.record({ move: pick, to: path, whole: fc.boolean() }),
  fc.record({ link: path, target: fc.constantFrom("a", "b/a", "missing") }),
);
const steps = fc.array(step, { maxLength: 8 });

/** Makes the steps in `root`, clearing whatever is in their way. */
function act(root, all) {
  const at = (relative) => Buffer.from(`${root}/${relative}`, "latin1");
  const clear = (relative) => {
    const names = relative.split("/");
    for (let depth = 1; depth < names.length; depth++) {
      const folder = at(names.slice(0, depth).join("/"));
      if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) continue;
      rmSync(folder, { force: true });
      mkdirSync(folder);
    }
    execFileSync("xargs", ["-0", "rm", "-rf"], { input: at(relative) });
    return at(relative);
  };
  for (const each of all) {
    const files = Object.keys(treeOf(root)).sort();
    const chosen = files[(each.append ?? each.remove ?? each.chmod ?? each.move) % files.length];
    const isFile = chosen && lstatSync(at(chosen)).isFile();
    if (each.write) writeFileSync(clear(each.write), each.content, "latin1");
    else if (each.link) symlinkSync(each.target, clear(each.link));
    else if (chosen && "remove" in each) rmSync(at(chosen));
    else if (isFile && "append" in each)
      writeFileSync(at(chosen), readFileSync(at(chosen), "latin1") + each.content, "latin1");
    else if (isFile && "chmod" in each) chmodSync(at(chosen), lstatSync(at(chosen)).mode ^ 0o111);
    else if (chosen && "move" in each) {
      renameSync(at(each.whole ? chosen.split("/")[0] : chosen), at("moving"));
      renameSync(at("moving"), clear(each.to));
    }
  }
}

/** Its files are older than its index, as in a real checkout. Git would doubt any that is not. */
function repositoryOf({ committed, uncommitted, autocrlf }) {
  const root = scratch();
  act(root, committed);
  execFileSync("find", [".", "-exec", "touch", "-h", "-t", "202001010000", "{}", "+"], { cwd: root });
  git(root, "init", "-q");
  git(root, "config", "core.autocrlf", autocrlf);
  git(root, "config", "core.safecrlf", "false");
  git(root, "add", "-A");
  if (committed.length > 0) git(root, "commit", "-q", "--allow-empty", "-m", "first");
  act(root, uncommitted);
  return root;
}

const repository = fc.record({ committed: steps, uncommitted: steps, autocrlf: fc.constantFrom("false", "input") });

test(
  "in place, reverting the changes gives the first tree, and applying them the edited one",
  async () => {
    ownFolders();
    const { reins, edit } = await editor();
    const property = fc.asyncProperty(repository, steps, async (given, edits) => {
      const root = repositoryOf(given);
      const first = treeOf(root);
      const { changes } = JSON.parse(JSON.stringify(await edit(root, () => act(root, edits))));
      const edited = treeOf(root);
      await reins.revert(changes);
      expect(treeOf(root)).toEqual(first);
      await reins.apply(changes);
      expect(treeOf(root)).toEqual(edited);
    });
    await fc.assert(property, settings);
  },
  60_000 + settings.numRuns * 1000,
);

test(
  "a reused copy equals its original whatever became of either, and its changes give its tree",
  async () => {
    ownFolders();
    const { reins, edit } = await editor({ workspace: "copy" });
    const rounds = fc.array(fc.record({ agent: steps, user: steps }), { minLength: 2, maxLength: 3 });
    const property = fc.asyncProperty(repository, rounds, async (given, all) => {
      const root = repositoryOf(given);
      for (const { agent, user } of all) {
        const first = treeOf(root);
        const seen = [];
        const { changes } = await edit(root, (copy) => {
          seen.push(treeOf(copy));
          act(copy, agent);
          seen.push(treeOf(copy));
        });
        expect([seen[0], treeOf(root)]).toEqual([first, first]);
        await reins.apply(changes);
        expect(treeOf(root)).toEqual(seen[1]);
        await reins.revert(changes);
        expect(treeOf(root)).toEqual(first);
        act(root, user);
      }
    });
    await fc.assert(property, settings);
  },
  60_000 + settings.numRuns * 2000,
);
