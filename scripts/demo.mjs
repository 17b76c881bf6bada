import { copyFileSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createReins } from "agent-reins";
import { script, scripted } from "agent-reins/testing";

const cwd = mkdtempSync(join(tmpdir(), "demo-"));
const file = join(cwd, "LICENSE");
copyFileSync(join(import.meta.dirname, "../LICENSE"), file);

console.log("The CLIs are real, and so are their tool calls. The model is scripted: no account, no tokens.");
const setup = await scripted();
const reins = await createReins({ ...setup.options, cwd, config: false });
const brief = (value) =>
  JSON.stringify(value, (_, part) => (typeof part === "string" && part.length > 60 ? `${part.slice(0, 60)}…` : part));

for (const spec of reins.specs().filter(({ id }) => id === "claude" || id === "codex")) {
  console.log(`\n── ${spec.name} ${spec.verified.version} ──`);
  const steps = script({ steps: [{ read: "LICENSE" }], text: "It is the MIT licence.", chunk: 12 });
  const run = await reins.start({ agent: spec.id, prompt: `Which licence is in LICENSE? ${steps}` });
  for await (const { type, raw: _, ...fields } of run.events) console.log(type.padEnd(16), brief(fields));
  const { stderr: _, ...result } = await run.done();
  console.log("Result", result);
  if (result.status !== "completed") process.exitCode = 1;
}

console.log("\n── An edit on a copy, with a check ──");
writeFileSync(join(cwd, "sum.js"), "exports.sum = (a, b) => a - b;\n");
const writes = (operator) => ({ steps: [{ write: "sum.js", text: `exports.sum = (a, b) => a ${operator} b;\n` }] });
const edit = await reins.run({
  agent: "claude",
  prompt: `Fix sum.js. ${script({ ...writes("*"), next: writes("+") })}`,
  permission: "edit",
  workspace: "copy",
  check: `node -e 'const sum = require("./sum.js").sum(2, 3); console.log("2 + 3 =", sum); process.exit(sum === 5 ? 0 : 1)'`,
  // The demo is sealed off as a whole, so it also runs on a machine without bubblewrap.
  sandbox: "external",
  onEvent({ type, raw: _, at: __, ...fields }) {
    if (/^check|^tool.call/.test(type)) console.log(type.padEnd(16), brief(fields));
  },
});
console.log(`\n${edit.changes.patch}`);
console.log("The original before apply():", readFileSync(join(cwd, "sum.js"), "utf8").trim());
await reins.apply(edit.changes);
console.log("The original after apply(): ", readFileSync(join(cwd, "sum.js"), "utf8").trim());
if (edit.status !== "completed") process.exitCode = 1;
await reins.close();
await setup.close();

console.log(`
With a CLI that you have installed and logged in to:

  npx reins run claude "Summarise README.md"
  npx reins run codex --permission edit --check "npm test" --apply "Fix the failing test"`);
