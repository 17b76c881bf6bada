import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

/** The real vendors' files take longest, and at the end would leave a core idle. */
class VendorsFirst extends BaseSequencer {
  async sort(files) {
    const isVendors = ({ moduleId }) => Number(moduleId.includes("/test/real/"));
    return (await super.sort(files)).sort((a, b) => isVendors(b) - isVendors(a));
  }
}

export default defineConfig({
  test: {
    include: ["test/**/*.test.{js,ts}"],
    exclude: ["**/node_modules/**"],
    diff: { expand: false },
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Tests mostly wait for vendor processes, so one core per file would leave the machine idle.
    maxWorkers: 3,
    sequence: { sequencer: VendorsFirst },
    expect: { requireAssertions: true },
  },
});
