import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

/** The real vendors' files take longest, and at the end would leave a core idle. */
class VendorsFirst extends BaseSequencer {
  async sort(files) {
    const isVendors = ({ moduleId }) => Number(moduleId.includes("/test/real/"));
    return (await super.sort(files)).sort((a, b) => isVendors(b) - isVendors(a));
  }
}

/** `npm test` is the core. The front ends, the manual and the long runs on real vendors are left to `npm run test:all`. */
const BEYOND_CORE = [
  "test/{ai-sdk,mcp,queue,serve,verify,web}/**",
  "test/core/manual.test.js",
  "test/real/{edit-recipes,guards,one-api,run-options}.test.js",
];

export default defineConfig({
  test: {
    include: ["test/**/*.test.{js,ts}"],
    exclude: ["**/node_modules/**", ...(process.env.TEST_DEPTH === "quick" ? BEYOND_CORE : [])],
    diff: { expand: false },
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Tests mostly wait for vendor processes, so one core per file would leave the machine idle.
    maxWorkers: 3,
    sequence: { sequencer: VendorsFirst },
    expect: { requireAssertions: true },
  },
});
