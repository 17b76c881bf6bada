import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { script, startModel } from "../../src/testing/index.ts";
import { CLI, checkout, git, lacksVendor, ROOT, scratch, writeFiles } from "../support/index.js";
import { lines, treeOf } from "../workspace/support.js";

const manual = (name) => readFileSync(join(ROOT, "docs", name), "utf8");

function follow(title, cwd, scriptFor) {
  const [, recipe] = new RegExp(`### ${title}\n.*?\`\`\`sh\n(.*?)\`\`\``, "s").exec(manual("edits.md"));
  expect(recipe.split("\n").length).toBeLessThan(20);
  return inShell(recipe, cwd, scriptFor);
}

/** Runs a recipe in `cwd`. `scriptFor` is given each request's path, and says what the model does. */
async function inShell(recipe, cwd, scriptFor = () => ({}), variables = {}) {
  const current = {};
  const model = await startModel({
    script: current,
    onRequest: ({ url }) => Object.assign(current, { next: undefined }, scriptFor(url)),
  });
  onTestFinished(model.close);
  const home = scratch({
    ".config/reins/config.yaml": { defaults: { baseUrl: model.url, model: "scripted", home: "private" } },
    ".gitconfig": "[user]\nname = test\nemail = test@example.invalid\n",
  });
  const bin = scratch({
    reins: `#!/bin/sh\nexec node ${CLI} "$@"`,
    npm: "#!/bin/sh\nexec node node_modules/runner",
    npx: '#!/bin/sh\nexec "$@"',
    gh: '#!/bin/sh\necho "gh $*"',
  });
  const env = { ...variables, HOME: home, PATH: `${bin}:${process.env.PATH}` };
  const done = await execa("bash", ["-eo", "pipefail", "-c", recipe], { cwd, env, input: "", reject: false });
  expect(done.exitCode, done.stderr).toBe(0);
  return done;
}

function project(files, runner) {
  return writeFiles(checkout({ ".gitignore": "node_modules\n", ...files }), { "node_modules/runner/index.js": runner });
}
const failingSum = () =>
  project(
    { "sum.js": "exports.sum = 1;\n" },
    'assert = require("assert"); assert.equal(require("../../sum.js").sum, 3);',
  );
const writes = (text) => ({ steps: [{ write: "sum.js", text }] });

describe.skipIf(["claude", "codex", "gemini"].some(lacksVendor))("the manual's recipes, on the real binaries", () => {
  test("fix until the tests pass, and open a patch", async () => {
    const cwd = failingSum();
    const { stderr } = await follow("Fix until the tests pass", cwd, () => ({
      ...writes("exports.sum = 2;\n"),
      next: writes("exports.sum = 3;\n"),
    }));
    expect(stderr).toMatch(/the check failed.*the check passed/s);
    expect(git(cwd, "diff", "main", "HEAD")).toContain("-exports.sum = 1;\n+exports.sum = 3;\n");
  });

  test("the GitHub Actions job pushes a branch with the fix, and stops where the tests still fail", async () => {
    const { steps } = parse(/```yml\n(.*?)```/s.exec(manual("recipes.md"))[1]).jobs.fix;
    const [fix, propose] = ["Fix", "Propose"].map((name) => steps.find((step) => step.name === name).run);
    const [cwd, origin] = [failingSum(), scratch()];
    git(origin, "init", "--bare");
    git(cwd, "remote", "add", "origin", origin);
    const job = (text) =>
      inShell(fix + propose, cwd, () => writes(text), { RUNNER_TEMP: scratch(), GITHUB_RUN_ID: "7" });

    await expect(job("exports.sum = 2;\n")).rejects.toThrow(/the check failed/);
    expect(git(origin, "branch")).toBe("");

    const { stdout } = await job("exports.sum = 3;\n");
    expect(stdout).toContain("gh pr create --fill --head fix-tests-7");
    expect(git(origin, "show", "fix-tests-7:sum.js")).toContain("exports.sum = 3;");
  });

  test("three agents try, and the best is applied", async () => {
    const cwd = failingSum();
    const texts = {
      messages: "// Longer.\nexports.sum = 3;\n",
      responses: "exports.sum = 1 + 2;\n",
      Content: "exports.sum = 4;\n",
    };
    const { stdout } = await follow("Let three agents try", cwd, (url) =>
      writes(texts[/messages|responses|Content/.exec(url)?.[0]]),
    );
    expect(stdout).toMatch(
      /claude +completed +passed.*\ncodex \(best\) +completed +passed.*\ngemini +failed \(check-failed\)/,
    );
    expect(treeOf(cwd)["sum.js"]).toBe(texts.responses);
  });

  test("a nightly batch of 20 edits to one repository loses none", async () => {
    const numbers = Array.from({ length: 20 }, (_, index) => index + 1);
    const cwd = project({ "all.txt": lines(80) }, "");
    const job = (n) => {
      const steps = [
        { write: "all.txt", text: lines(80, { [4 * n]: `edit ${n}` }) },
        { write: `new/${n}.txt`, text: "x" },
      ];
      return JSON.stringify({ id: n, agent: n % 2 ? "claude" : "codex", prompt: script({ steps }) });
    };
    await follow("Run a nightly batch", writeFiles(cwd, { "nightly.jsonl": numbers.map(job).join("\n") }));
    const tree = treeOf(cwd);
    expect(tree["all.txt"]).toBe(lines(80, Object.fromEntries(numbers.map((n) => [4 * n, `edit ${n}`]))));
    expect(numbers.filter((n) => tree[`new/${n}.txt`] === "x")).toEqual(numbers);
  });
});
