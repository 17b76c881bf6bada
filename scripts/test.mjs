// `npm test [-- VITEST ARGS]`: builds, then runs the suite sealed. `--all`, or a file's name, adds the other vendors.
import { join } from "node:path";
import { build } from "./build.mjs";
import { runSealed } from "./sealed.mjs";
import { installVendors } from "./vendors.mjs";

installVendors("all");
await build();
const given = process.argv.slice(2);
const scope = given.length > 0 ? [] : ["env", "TEST_VENDORS=claude,codex,gemini"];
const vitest = join(import.meta.dirname, "../node_modules/vitest/vitest.mjs");
const args = [...(process.stdout.isTTY ? [] : ["--no-color"]), ...given.filter((arg) => arg !== "--all")];
process.exitCode = runSealed([...scope, "node", vitest, "run", ...args]);
