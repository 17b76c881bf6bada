// An agent that is a function of the test, and a way to compare whole trees.
import { execFileSync } from "node:child_process";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { execa } from "execa";
import { onTestFinished, vi } from "vitest";
import { createReins } from "../../src/index.ts";
import { fakeAgent } from "../../src/testing/index.ts";
import { git, ROOT, scratch } from "../support/index.js";

/** Gives the test a pool and a state folder of its own. Returns them as variables. */
export function ownFolders() {
  const env = { XDG_CACHE_HOME: scratch(), XDG_STATE_HOME: scratch() };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(vi.unstubAllEnvs);
  return env;
}

/** `edit(cwd, act, options)` is a run whose agent calls `act` with its folder, and answers with what that returns. */
export async function editor(settings = {}) {
  const acts = [];
  const reply = async (call) => {
    const [, index] = /^act (\d+)/m.exec([call.prompt, ...call.earlier].join("\n"));
    const answer = await acts[index](call.cwd, call);
    return answer?.text || answer?.error || answer?.tools ? answer : "Done.";
  };
  const [fake, spare] = [fakeAgent({ reply }), fakeAgent({ id: "spare", reply })];
  const reins = await createReins({
    config: false,
    plugins: [fake, spare],
    agent: "fake",
    permission: "edit",
    ...settings,
  });
  onTestFinished(reins.close);
  const promptFor = (act) => `act ${acts.push(act) - 1}`;
  return {
    reins,
    fake,
    promptFor,
    edit: (cwd, act, options) => reins.run({ cwd, prompt: promptFor(act), ...options }),
  };
}

/** Every file and link under `root` by its path, with one character a byte. No `.git` is in it unless asked for. */
export function treeOf(root, { withGit = false } = {}) {
  const tree = {};
  const walk = (folder) => {
    for (const name of readdirSync(Buffer.from(`${root}/${folder}`, "latin1"), "latin1")) {
      const path = Buffer.from(`${root}/${folder}${name}`, "latin1");
      const stats = lstatSync(path);
      if (name === ".git" && !withGit) continue;
      if (stats.isDirectory()) walk(`${folder}${name}/`);
      else if (stats.isSymbolicLink()) tree[folder + name] = `-> ${readlinkSync(path)}`;
      else
        tree[folder + name] =
          (stats.mode & 0o100 ? "x " : "") + readFileSync(path, "latin1") + (withGit ? stats.mtimeMs : "");
    }
  };
  walk("");
  return tree;
}

export const summary = ({ changes }) => changes.files.map(({ status, path }) => `${status} ${path}`);
export const lines = (count, change = {}) =>
  Array.from({ length: count }, (_, index) => `${change[index + 1] ?? `line ${index + 1}`}\n`).join("");

/** Dates every file back and lets git note that, so that git trusts its index as in a real checkout. */
export function aged(root) {
  execFileSync(
    "find",
    [".", "-name", ".git", "-prune", "-o", "-exec", "touch", "-h", "-t", "202001010000", "{}", "+"],
    { cwd: root },
  );
  git(root, "add", "--update");
  return root;
}

export const sh = (cwd, line) =>
  execFileSync(
    "sh",
    [
      "-ec",
      `git() { command git -c user.name=t -c user.email=t@example.invalid -c protocol.file.allow=always "$@"; }; ${line}`,
    ],
    { cwd, encoding: "utf8", stdio: "pipe" },
  );

/** Runs `body` in a process of its own, with `reins`, `fs` and an agent that calls the body's `act`. */
export function host(body, options = {}) {
  const program = `import fs from "node:fs";
import { createReins } from "${ROOT}/dist/index.js";
import { fakeAgent } from "${ROOT}/dist/testing.js";
let act;
const reply = async ({ cwd }) => (await act(cwd), "Done.");
const reins = await createReins({ config: false, plugins: [fakeAgent({ reply })], agent: "fake", permission: "edit" });
${body}`;
  const [command, ...args] = [
    ...(options.within ?? []),
    "node",
    ...(options.flags ?? []),
    "--input-type=module",
    "--eval",
    program,
  ];
  return execa(command, args, { reject: false, env: options.env });
}
