import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { transformSync } from "esbuild";
import { execa } from "execa";
import { afterAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { createReins } from "../../src/index.ts";
import { script as scriptOf, startModel } from "../../src/testing/index.ts";
import { CLI, checkout, git, lacksVendor, ROOT, reinsCommand, scratch, writeFiles } from "../support/index.js";

const markdownIn = (folder, recursive) =>
  readdirSync(join(ROOT, folder), { recursive })
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name));
const read = (page) => readFileSync(join(ROOT, page), "utf8");
const PAGES = [...markdownIn(".", false), ...markdownIn("docs", false)];
const blocks = (language, pages = PAGES) =>
  pages.flatMap((page) =>
    [...read(page).matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, "gms"))].map(([, code], index) => [
      `${page} #${index + 1}`,
      code,
    ]),
  );

/** The library, made to print each run that does not complete: an example need not look at its status. A fake agent fails on purpose. */
const TELLING_REINS = `import { createReins as create } from "${ROOT}/dist/index.js";
export * from "${ROOT}/dist/index.js";
const tell = (result) => (result.status === "completed" || result.agent === "fake" || console.error("A run failed:", result.error), result);
const telling = (runner) => Object.setPrototypeOf({
  run: (...args) => runner.run(...args).then(tell),
  start: (...args) => runner.start(...args).then((run) => (run.done().then(tell), run)),
  ...(runner.session && { session: (...args) => runner.session(...args).then(telling) }),
}, runner);
export const createReins = (options) => create(options).then(telling);`;

/** A user's project, with Reins and the libraries of the examples installed. */
function project() {
  const cwd = checkout({
    "package.json": { type: "module" },
    "task.md": "Is it fine?",
    "verdict.json": { type: "object" },
    ".gitignore": "node_modules",
  });
  const entries = ["testing", "ai-sdk", "plugin"].map((name) => [
    `${name}.js`,
    `export * from "${ROOT}/dist/${name}.js";`,
  ]);
  writeFiles(join(cwd, "node_modules/agent-reins"), {
    "package.json": { type: "module", exports: { ".": "./index.js", "./*": "./*.js" } },
    "index.js": TELLING_REINS,
    ...Object.fromEntries(entries),
  });
  for (const name of ["zod", "ai", "@types"])
    symlinkSync(join(ROOT, "node_modules", name), join(cwd, "node_modules", name));
  git(cwd, "update-ref", "refs/remotes/origin/main", "HEAD");
  return cwd;
}

test("every TypeScript example compiles", async () => {
  const source = (path) => [join(ROOT, "src", path)];
  const paths = {
    "agent-reins": source("index.ts"),
    "agent-reins/testing": source("testing/index.ts"),
    "agent-reins/plugin": source("plugin.ts"),
    "agent-reins/ai-sdk": source("frontends/ai-sdk/index.ts"),
  };
  const compilerOptions = {
    paths,
    rootDir: "/",
    noEmit: true,
    declaration: false,
    emitDeclarationOnly: false,
    noUnusedLocals: false,
  };
  const examples = Object.fromEntries(blocks("ts").map(([name, code]) => [`${name.replace(/\W/g, "-")}.ts`, code]));
  const tsconfig = {
    extends: join(ROOT, "tsconfig.json"),
    compilerOptions,
    include: ["*.ts", join(ROOT, "src/*/*.d.ts")],
  };
  const cwd = writeFiles(project(), { ...examples, "tsconfig.json": tsconfig });
  expect(await execa("node", [join(ROOT, "node_modules/typescript/bin/tsc")], { cwd, reject: false })).toMatchObject({
    stdout: "",
    exitCode: 0,
  });
});

describe.skipIf(["claude", "codex", "gemini"].some(lacksVendor))("on the real binaries", async () => {
  const script = {};
  const onRequest = ({ body }) => {
    script.text = JSON.stringify(body).includes('["low","high"]')
      ? '{"risk": "low"}'
      : '{"ok": true, "safe": true, "reasons": ["because"]}';
  };
  const model = await startModel({ script, onRequest });
  afterAll(() => model.close());
  const config = scratch({
    "reins/config.yaml": { defaults: { baseUrl: model.url, model: "scripted", home: "private" } },
  });
  const bin = scratch({ reins: `#!/bin/sh\nexec node ${CLI} "$@"` });
  const env = { XDG_CONFIG_HOME: config, PATH: `${bin}:${process.env.PATH}` };

  test.each(
    blocks(
      "ts",
      PAGES.filter((page) => page !== "docs/plugins.md"),
    ),
  )("%s runs", async (_, code) => {
    const cwd = writeFiles(project(), { "example.js": transformSync(code, { loader: "ts", target: "node20" }).code });
    const { exitCode, all } = await execa("node", ["example.js"], { cwd, env, input: "", all: true, reject: false });
    expect({ exitCode, all }).toEqual({ exitCode: 0, all: expect.not.stringMatching(/failed|refused/) });
  });

  test("the chat bot calls its function, asks, runs a command, keeps a secret and changes its agent", async () => {
    const [[, code]] = blocks("ts", ["docs/policy.md"]);
    expect(code.split("\n").length).toBeLessThan(40);
    const files = { "bot.js": transformSync(code, { loader: "ts" }).code, ".env": "KEY=stork", "task.md": "Changed" };
    const steps = [
      { call: "ticket", input: { id: 7 } },
      { call: "ask_question", input: { question: "Which?" } },
      { run: "git diff" },
      { read: ".env" },
    ];
    const input = `Keep WALNUT. ${scriptOf({ steps, text: "Kept." })}\nthe heron\n/codex\n${scriptOf({ text: "Here." })}\n`;
    const from = model.requests.length;
    const { stdout } = await execa("node", ["bot.js"], { cwd: writeFiles(project(), files), env, input });
    expect(stdout).toMatch(/ticket.*Which\?.*git diff.*claude: Kept.*codex: Here/s);
    const [last, before] = model.requests
      .slice(from)
      .map(({ body }) => JSON.stringify(body))
      .reverse();
    expect(before.match(/off by a cent|the heron|\+Changed|stork/g)).toEqual([
      "off by a cent",
      "the heron",
      "+Changed",
    ]);
    expect(last).toContain("WALNUT");
  });

  test("control: an example whose run fails is noticed", async () => {
    const code = `import { createReins } from "agent-reins";
      await (await createReins()).run({ agent: "claude", prompt: "Hi", timeoutMs: 1 });`;
    const { stderr } = await execa("node", ["example.js"], { cwd: writeFiles(project(), { "example.js": code }), env });
    expect(stderr).toMatch(/failed/);
  });

  test.each(blocks("sh", ["docs/recipes.md", "docs/command.md", "docs/postures.md"]))(
    "%s runs in a shell",
    async (_, code) => {
      const { exitCode, stderr } = await execa("bash", ["-eo", "pipefail", "-c", code], {
        cwd: project(),
        env,
        input: "",
        reject: false,
      });
      expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: expect.stringContaining("completed") });
    },
  );
});

test("every flag in a command-line example exists", async () => {
  const used = PAGES.flatMap((page) => [
    ...read(page)
      .replaceAll("\\\n", " ")
      .matchAll(/(?<![\w/-])reins ([a-z]+)((?: [^`\n|#]*)?)/g),
  ]);
  const unknown = [];
  for (const command of new Set(used.map(([, name]) => name))) {
    const { stdout: help } = await reinsCommand([command, "--help"]);
    const flags = used
      .filter(([, name]) => name === command)
      .flatMap(([, , rest]) => rest.match(/(?<= )--[a-z][\w-]*/g) ?? []);
    unknown.push(...flags.filter((flag) => !new RegExp(`${flag}\\b`).test(help)).map((flag) => `${command} ${flag}`));
  }
  expect(unknown).toEqual([]);
});

test.each(blocks("yaml"))("%s is valid", async (_, code) => {
  const data = parse(code, { merge: true });
  const file = join(scratch({ "example.yaml": code }), "example.yaml");
  const isConfig = ["agents", "defaults", "mcpServer", "copies"].some((key) => key in data);
  // A piece of a spec is checked as an override of a whole one.
  const piece = {
    agents: { gemini: data.transports || data.verify || data.home ? data : { transports: { cli: data } } },
  };
  await expect(createReins(data.id ? { specs: [file] } : isConfig ? { config: file } : piece)).resolves.toBeDefined();
});

test("every link between pages leads somewhere", () => {
  const anchors = (page) =>
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)]
      .filter(([, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        return !existsSync(join(ROOT, target)) || (anchor && !anchors(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test("the API reference is current (`npm run docs` rewrites it)", async () => {
  const out = scratch();
  await execa("node", [join(ROOT, "node_modules/typedoc/bin/typedoc"), "--out", out], { cwd: ROOT });
  const pages = (folder) => readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]);
  expect(pages(join(ROOT, "docs/api"))).toEqual(pages(out));
});
