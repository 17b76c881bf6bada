// What a private copy and `changes` add to a run, on a large checkout that changes between runs.
import { exec } from "node:child_process";
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { createReins } from "../../dist/index.js";
import { fakeAgent } from "../../dist/testing.js";
import { git, quoted, scratch, writeFiles } from "../support.mjs";

const shell = (line, cwd) => promisify(exec)(line, { cwd, maxBuffer: 2 ** 30 });
const fileIn = (folder, n) => `${folder}/p${Math.floor(n / 200)}/d${Math.floor(n / 20) % 10}/f${n}.js`;

function largeCheckout(scale) {
  const cwd = scratch({ ".gitignore": "node_modules\n" });
  for (const [folder, count] of Object.entries({ src: 20_000 * scale, node_modules: 30_000 * scale }))
    for (let n = 0; n < count; n++)
      writeFiles(cwd, { [fileIn(folder, n)]: `// ${n}\n${"export const a = 1;\n".repeat(50)}` });
  git(cwd, "init", "-q");
  git(cwd, "add", "-A");
  git(cwd, "-c", "gc.auto=0", "commit", "-qm", "first");
  git(cwd, "gc", "-q");
  return cwd;
}

let edits = 0;

/** What the user does between two runs: an edit of their own code, and one of a dependency. */
function goOnWorking(cwd) {
  edits++;
  for (const folder of ["src", "node_modules"]) appendFileSync(join(cwd, fileIn(folder, edits % 20)), `// ${edits}\n`);
}

/** What the agent does. */
function edit(cwd, word) {
  appendFileSync(join(cwd, fileIn("src", 777)), `// ${word}\n`);
  writeFileSync(join(cwd, "node_modules/built.js"), word);
}

const wordIn = (patch) => /^\+\/\/ (w\w+)$/m.exec(patch)?.[1] ?? "";

/** The agent is a function, so that the time is that of the files alone. */
async function openReins(cwd, workspace, isFirst) {
  const fake = fakeAgent({ reply: (call) => edit(call.cwd, call.prompt) ?? "Done." });
  const reins = await createReins({
    plugins: [fake],
    agent: "fake",
    cwd,
    permission: "edit",
    workspace,
    copies: { maxGiB: 100 },
  });
  async function run(prompt) {
    goOnWorking(cwd);
    // An empty pool, as on a machine that has never made a copy.
    if (isFirst) process.env.XDG_CACHE_HOME = scratch();
    const { changes, error } = await reins.run({ prompt });
    return error?.message ?? wordIn(changes.patch);
  }
  return { run, close: () => reins.close().then(() => delete process.env.XDG_CACHE_HOME) };
}

const worktree = (cwd) => ({
  async run(word) {
    goOnWorking(cwd);
    const tree = join(scratch(), "tree");
    await shell(`git worktree add -q --detach ${quoted(tree)} && cp -a node_modules ${quoted(tree)}`, cwd);
    edit(tree, word);
    const { stdout } = await shell("git diff", tree);
    await shell(`git worktree remove --force ${quoted(tree)}`, cwd);
    return wordIn(stdout);
  },
});

const twoStatuses = (cwd) => ({
  async run(word) {
    goOnWorking(cwd);
    await shell("git status --porcelain", cwd);
    edit(cwd, word);
    return (await shell("git status --porcelain", cwd)).stdout.includes("f777.js") ? word : "";
  },
});

export function copiesRow(scale, contestant, less) {
  const count = (each) => (each * scale).toLocaleString("en");
  return {
    title: `An edit of ${count(20_000)} tracked and ${count(30_000)} ignored files`,
    ask() {
      const word = `w${Math.random().toString(36).slice(2)}`;
      return { prompt: word, answer: word };
    },
    contestants() {
      const cwd = largeCheckout(scale);
      const slowRuns = scale > 1 ? 1 : 3;
      return {
        reins: contestant("Reins, on a copy", () => openReins(cwd, "copy"), 9),
        first: contestant("Reins, on a first copy", () => openReins(cwd, "copy", true), slowRuns, 0),
        peer: contestant("A git worktree, with the dependencies copied", () => worktree(cwd), slowRuns, 0),
        inPlace: contestant("Reins, in place", () => openReins(cwd, "in-place")),
        status: contestant("`git status` twice", () => twoStatuses(cwd)),
      };
    },
    targets: ({ reins, first, peer, inPlace, status }) => [
      less(reins, peer, 10),
      less(first, { ...peer, name: "The same, for a first copy" }, 1),
      less(inPlace, { ...status, name: "`git status` twice, in place" }, 1),
    ],
  };
}
