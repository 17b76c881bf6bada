import { join } from "node:path";
import { expect, test } from "vitest";
import { readSpecFile } from "../../src/spec/spec-file.ts";
import { rig } from "../support/contract-rig.js";
import { lacksVendor } from "../support/index.js";

for (const id of ["claude", "codex", "gemini"]) {
  test.skipIf(lacksVendor(id))(`the spec of ${id} from 0.1.0 runs as a drop-in`, async () => {
    const file = join(import.meta.dirname, `released/${id}.yaml`);
    const { run } = await rig(readSpecFile(file).data, { specs: [file] });
    const { status, text, sent } = await run("Read.", { steps: [{ read: "README.md" }], text: "Héron." });
    expect([status, text, sent.includes("hello")]).toEqual(["completed", "Héron.", true]);
  });
}
