// Installs the pinned vendor CLIs on first need, and links them into one folder for a sealed PATH.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";

const folder = join(import.meta.dirname, "../test/vendors");
const modules = join(folder, "node_modules");
const platform = `${process.platform}-${process.arch}`;
export const pinnedBin = join(modules, ".pinned");

const programs = {
  amp: `@ampcode/cli-${platform}/amp`,
  claude: `@anthropic-ai/claude-code-${platform}/claude`,
  cline: `@cline/cli-${platform}/bin/cline`,
  codebuddy: "@tencent-ai/codebuddy-code/bin/codebuddy",
  codex: "@openai/codex/bin/codex.js",
  copilot: `@github/copilot-${platform}/copilot`,
  droid: `@factory/cli-${platform}/bin/droid`,
  gemini: "@google/gemini-cli/bundle/gemini.js",
  grok: `@xai-official/grok-${platform}/bin/grok`,
  kilo: `@kilocode/cli-${platform}/bin/kilo`,
  opencode: `opencode-${platform}/bin/opencode`,
  reasonix: `@reasonix/cli-${platform}/bin/reasonix`,
};
const needNewerNode = {
  kimi: "@moonshot-ai/kimi-code/dist/main.mjs",
  pi: "@earendil-works/pi-coding-agent/dist/bundle/cli.js",
  qwen: "@qwen-code/qwen-code/cli-entry.js",
};
export const newerNode = join(modules, `node-${platform}/bin/node`);

function link() {
  mkdirSync(pinnedBin, { recursive: true });
  const grok = join(modules, programs.grok);
  if (existsSync(`${grok}.br`)) writeFileSync(grok, brotliDecompressSync(readFileSync(`${grok}.br`)), { mode: 0o755 });
  for (const [name, path] of Object.entries(programs)) {
    if (existsSync(join(modules, path))) symlinkSync(join("..", path), join(pinnedBin, name));
  }
  for (const [name, path] of Object.entries(needNewerNode)) {
    if (!existsSync(join(modules, path)) || !existsSync(newerNode)) continue;
    const script = `#!/bin/sh\nexec "\${0%/*}/../node-${platform}/bin/node" "\${0%/*}/../${path}" "$@"\n`;
    writeFileSync(join(pinnedBin, name), script, { mode: 0o755 });
  }
}

/** `scope` is "all", or "start" for the two vendors that `npm start` shows. */
export function installVendors(scope) {
  const lock = createHash("sha256")
    .update(readFileSync(join(folder, "package-lock.json")))
    .digest("hex");
  const stamp = (name) => join(pinnedBin, `.${name}-${lock}`);
  if (existsSync(stamp("all")) || existsSync(stamp(scope))) return;
  console.error("Fetching the pinned vendor CLIs into test/vendors (once)…");
  // No install scripts: some run the vendor, or write into the user's home.
  const flags = ["--ignore-scripts", "--loglevel=error", scope === "all" ? "--include=dev" : "--omit=dev"];
  execFileSync("npm", ["ci", ...flags], { cwd: folder, stdio: ["ignore", 2, 2] });
  link();
  writeFileSync(stamp(scope), "");
}
