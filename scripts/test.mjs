// `npm test [-- VITEST ARGS]`: builds, then runs the suite sealed. test/support/depth.js says what each form covers.
import { join } from "node:path";
import { build } from "./build.mjs";
import { runSealed } from "./sealed.mjs";
import { installVendors } from "./vendors.mjs";

installVendors("all");
await build();
const given = process.argv.slice(2);
const depth = given.length === 0 ? "quick" : given.includes("--all") ? "wide" : "deep";
const vitest = join(import.meta.dirname, "../node_modules/vitest/vitest.mjs");
const args = [...(process.stdout.isTTY ? [] : ["--no-color"]), ...given.filter((arg) => arg !== "--all")];
process.exitCode = runSealed(["env", `TEST_DEPTH=${depth}`, "node", vitest, "run", ...args]);
