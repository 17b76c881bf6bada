import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { atOnce, killTree } from "./tree.ts";

/** How a variable's value starts in every process that the host with this id started. */
export const markPrefix = (ownerId: string): string => `${ownerId}:`;
export const folderPrefix = (ownerId: string): string => `reins-${ownerId}-`;

export function removeFolder(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true, maxRetries: 3 });
  } catch {
    // What is left goes at the next start.
  }
}

/** Ends a host's processes and removes its folders, which may hold secrets. */
export function clearLeftovers(ownerId: string, temp: string): void {
  // Windows ends a host's children with it, through their job object.
  if (process.platform !== "win32") atOnce(killTree(`=${markPrefix(ownerId)}`));
  for (const name of readdirSync(temp)) if (name.startsWith(folderPrefix(ownerId))) removeFolder(join(temp, name));
}
