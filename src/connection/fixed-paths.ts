import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { overlayHome, ownTemp } from "../launch/files.ts";
import type { Launch } from "../launch/launch.ts";
import { claimFirst, handOver } from "../process/claim.ts";
import { makePrivateFolder } from "../util/files.ts";
import { cacheDir, realPathToBe } from "../util/paths.ts";
import { orNothing } from "../util/timing.ts";

/** Paths of a process that are the same for the next one. */
export interface FixedPaths {
  /** The folder that holds them. */
  slot: string;
  /** A link to the process's own home, where it has one. */
  home?: string;
  release(): void;
}

function empty(slot: string): void {
  for (const name of ["home", "tmp"]) rmSync(join(slot, name), { recursive: true, force: true });
}

/**
 * Vendors name their home or their temporary folder in the prompt, where a random path would keep like runs out of the
 * provider's cache. This takes the first of the agent's slots that is free. It gives nothing where none is needed or can be made.
 */
export function fixPaths({ installation, section, options }: Launch, dir: string): FixedPaths | undefined {
  const [namesHome, namesTemp] = [installation.home?.isOverlaid, section.tempInPrompt?.includes(options.permission)];
  if (!namesHome && !namesTemp) return undefined;
  const slotAt = (place: number): string => realPathToBe(join(cacheDir(), "slots", `${installation.spec.id}-${place}`));
  return orNothing(() => {
    const slot = claimFirst(slotAt, "run");
    empty(slot);
    if (namesHome) symlinkSync(overlayHome(dir), join(slot, "home"), "junction");
    if (namesTemp) makePrivateFolder(join(slot, "tmp"));
    if (namesTemp) symlinkSync(join(slot, "tmp"), ownTemp(dir), "junction");
    const release = (): void => {
      orNothing(() => empty(slot));
      orNothing(() => handOver(slot, "nobody"));
    };
    return { slot, home: namesHome ? join(slot, "home") : undefined, release };
  });
}
