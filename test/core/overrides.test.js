import { expect, onTestFinished, test } from "vitest";
import { createReins } from "../../src/index.ts";
import { lacksVendor, scratch } from "../support/index.js";

async function claudeWith(transports) {
  const reins = await createReins({
    config: false,
    agent: "claude",
    cwd: scratch(),
    agents: { claude: { transports } },
  });
  onTestFinished(reins.close);
  return reins;
}
const onApproval = () => true;
const skips = lacksVendor("claude");

test.skipIf(skips)("an override under * reaches every transport, and leaves auto its choice", async () => {
  const reins = await claudeWith({ "*": { env: { MINE: "yes" } } });
  const launches = [await reins.dryRun(), await reins.dryRun({ onApproval })];
  expect(launches.map(({ transport, env }) => `${transport} ${env.MINE}`)).toEqual(["cli yes", "sdk yes"]);
});

test.skipIf(skips)("a refusal names the override, or the args, that kept auto from another transport", async () => {
  const reins = await claudeWith({ cli: { env: { MINE: "yes" } } });
  await expect(reins.dryRun({ onApproval })).rejects.toThrow(
    /sdk could take this run.*createReins\(\) overrides no other.*"\*"/,
  );
  await expect((await claudeWith({})).dryRun({ onApproval, args: ["-x"] })).rejects.toThrow("because args are written");
});

test.skipIf(skips)("a posture that is removed from one transport is gone from all", async () => {
  const reins = await claudeWith({ cli: { permissions: { full: null } } });
  await expect(reins.dryRun({ permission: "full", transport: "sdk" })).rejects.toMatchObject({ code: "uncontained" });
  expect((await reins.dryRun({ onApproval })).transport).toBe("sdk");
  expect((await (await claudeWith({})).dryRun({ permission: "full", transport: "sdk" })).permission).toBe("full");
});
