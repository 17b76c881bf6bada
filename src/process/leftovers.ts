import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { orNothing } from "../util/timing.ts";
import { atOnce, killTree } from "./tree.ts";

/** How a variable's value starts in every process that the host with this id started. */
export const markPrefix = (ownerId: string): string => `${ownerId}:`;
export const folderPrefix = (ownerId: string): string => `reins-${ownerId}-`;

/** What cannot be removed now goes at the next start. */
export const removeFolder = (path: string): void =>
  orNothing(() => rmSync(path, { recursive: true, force: true, maxRetries: 3 }));

/** Ends a host's processes and removes its folders, which may hold secrets. */
export function clearLeftovers(ownerId: string, temp: string): void {
  // Windows ends a host's children with it, through their job object.
  if (process.platform !== "win32") atOnce(killTree(`=${markPrefix(ownerId)}`));
  for (const name of readdirSync(temp)) if (name.startsWith(folderPrefix(ownerId))) removeFolder(join(temp, name));
}
