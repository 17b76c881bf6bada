import { couldWrite, wideningOf } from "../launch/posture.ts";
import type { ContainedLaunch } from "../sandbox/containment.ts";
import { digest, memoize } from "../util/objects.ts";
import { folderIdentity } from "./freshness.ts";

/**
 * Nothing tells which conversation of a process a detached command came from. So a run whose commands can outlive it
 * has the process to itself, and a cancel ends them all. So does one with a bridge, which knows a run by its process.
 */
export function needsOwnProcess({ options, bridge }: ContainedLaunch): boolean {
  return options.permission === "full" || Boolean(wideningOf(options) || bridge);
}

/**
 * Whether the process can be reset to serve another run. It then must have had no shell, MCP server, hook or plugin,
 * whose state a reset would not clear.
 */
export function isResettable(launch: ContainedLaunch): boolean {
  const { transport, section, options, isSession } = launch;
  const holdsState = needsOwnProcess(launch) || couldWrite({ ...options, permission: "read-only" });
  return Boolean(transport.rulesOnly && section.warm?.reset) && !holdsState && !isSession && !options.resume;
}

/** Equal for launches that one process can serve. */
export const processKey: (launch: ContainedLaunch) => string = memoize((launch) => {
  const { installation, transport, draft, containment, gitPaths, options } = launch;
  const { spec, command, cwd, home } = installation;
  const place = [spec.id, transport.name, command, cwd, folderIdentity(cwd), home];
  const posture = [options.permission, containment, gitPaths, needsOwnProcess(launch)];
  return digest([place, posture, draft.args, draft.env, draft.files, draft.homeFiles]);
});

/** Equal for launches that one open conversation can serve. */
export const channelKey: (launch: ContainedLaunch) => string = memoize((launch) => {
  const { options, draft, mcp } = launch;
  return digest([processKey(launch), draft.session, mcp, options.persist, Boolean(options.onApproval)]);
});
