// Bundles the package into dist/. With --types it also writes the declarations.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import esbuild from "esbuild";
import { generate } from "./generate.mjs";

const root = join(import.meta.dirname, "..");
const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const shared = { absWorkingDir: root, bundle: true, format: "esm", metafile: true, logLevel: "warning" };
const forNode = {
  ...shared,
  platform: "node",
  target: "node20",
  external: [...Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }), "#libraries"],
};
/** Loading these file by file would slow the command's start. They stay dependencies, so that `npm audit` sees them. */
const IN_COMMAND = ["#libraries", "commander", "p-queue", "strip-json-comments", "yocto-spinner"];

/** Every run needs these, and what they import. */
const CORE = join(root, "src/reins.ts");

/** esbuild cuts a chunk for each set of entry points that share code. When all import the core, it stays one file. */
const inOneChunk = (entryPoints) => ({
  name: "core-in-one-chunk",
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.ts$/ }, ({ path }) =>
      entryPoints.includes(path)
        ? { loader: "ts", contents: `${readFileSync(path, "utf8")}import ${JSON.stringify(CORE)};` }
        : undefined,
    ),
});

/** An `import` of one of Node's own modules also loads all that the module would load on demand. */
const withPlainBuiltins = (text) =>
  text.replace(
    /^import (\{[^}]*\}) from ("node:[^"]+");$/gm,
    (_, names, module) => `const ${names.replaceAll(" as ", ": ")} = process.getBuiltinModule(${module});`,
  );

/** Each file that Node must find and link costs about a millisecond at every start. */
async function bundleLibrary() {
  const settings = {
    ...forNode,
    entryPoints: {
      index: "src/index.ts",
      plugin: "src/plugin.ts",
      testing: "src/testing/index.ts",
      "ai-sdk": "src/frontends/ai-sdk/index.ts",
    },
    outdir: "dist",
    chunkNames: "chunks/[name]-[hash]",
    splitting: true,
    write: false,
  };
  // What is loaded on first use counts as an entry point too.
  const { outputs } = (await esbuild.build(settings)).metafile;
  const entryPoints = Object.values(outputs).flatMap(({ entryPoint }) => (entryPoint ? join(root, entryPoint) : []));
  const result = await esbuild.build({ ...settings, plugins: [inOneChunk(entryPoints)] });
  mkdirSync(join(root, "dist/chunks"), { recursive: true });
  for (const { path, text } of result.outputFiles) writeFileSync(path, withPlainBuiltins(text));
  return result;
}

/** One CommonJS file, which starts in far less time than modules do. Its parts are still evaluated only on first use. */
const bundleCommand = () =>
  esbuild.build({
    ...forNode,
    entryPoints: ["src/frontends/cli/main.ts"],
    outfile: "dist/command.cjs",
    format: "cjs",
    external: forNode.external.filter((name) => !IN_COMMAND.includes(name)),
    minifyWhitespace: true,
    define: { "import.meta.url": "__filename" },
  });

const bundlePage = () =>
  esbuild.build({
    ...shared,
    entryPoints: {
      page: "src/frontends/web/page/main.tsx",
      style: "src/frontends/web/page/style.css",
      index: "src/frontends/web/page/index.html",
    },
    outdir: "dist/web",
    loader: { ".html": "copy" },
    jsx: "automatic",
    jsxImportSource: "preact",
    minify: true,
  });

function writeLicences(builds) {
  const inputs = builds.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const folders = new Set(inputs.flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
  const notices = [...folders].sort().flatMap((folder) =>
    readdirSync(join(root, folder))
      .filter((file) => /^licen[cs]e/i.test(file))
      .map((file) => `# ${folder.split("node_modules/").at(-1)}\n\n${readFileSync(join(root, folder, file), "utf8")}`),
  );
  writeFileSync(join(root, "dist/BUNDLED-LICENSES.md"), notices.join("\n"));
}

export async function build() {
  await generate();
  for (const folder of ["dist/chunks", "dist/web"]) rmSync(join(root, folder), { recursive: true, force: true });
  writeLicences(await Promise.all([bundleLibrary(), bundleCommand(), bundlePage()]));
  copyFileSync(join(root, "src/frontends/cli/bin.cjs"), join(root, "dist/cli.cjs"));
}

if (import.meta.filename === process.argv[1]) {
  await build();
  if (process.argv.includes("--types")) {
    execFileSync(process.execPath, [join(root, "node_modules/typescript/bin/tsc")], { cwd: root, stdio: "inherit" });
  }
}
