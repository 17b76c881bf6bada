import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { ROOT, scratch } from "../support/index.js";

const tsc = (args, cwd) =>
  execa("node", [join(ROOT, "node_modules/typescript/bin/tsc"), ...args], { cwd, reject: false });

test("the published types narrow, and take what a strict project passes", async () => {
  const compilerOptions = {
    strict: true,
    exactOptionalPropertyTypes: true,
    module: "nodenext",
    target: "esnext",
    noEmit: true,
    skipLibCheck: true,
    types: ["node"],
    paths: { "agent-reins": ["./types/src/index.d.ts"] },
  };
  const cwd = scratch({
    "package.json": { type: "module" },
    "tsconfig.json": { compilerOptions, files: ["usage.ts"] },
    "usage.ts": readFileSync(join(import.meta.dirname, "types/usage.ts")),
  });
  symlinkSync(join(ROOT, "node_modules"), join(cwd, "node_modules"));
  await tsc(["--outDir", join(cwd, "types"), "--noCheck"], ROOT);
  expect(await tsc([], cwd)).toMatchObject({ stdout: "", exitCode: 0 });
});
