// What the `reins` command needs of changes beyond the library: those that it has saved, and what a killed host has left.

export { unfinishedApplies } from "./workspace/apply.ts";
export { clearAbandoned } from "./workspace/pool.ts";
export { dropSaved, findSaved, listSaved, markSaved, type SavedChanges, saveChanges } from "./workspace/saved.ts";
