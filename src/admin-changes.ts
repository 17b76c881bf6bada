// What the `reins` command needs of runs beyond the library: saved changes, earlier turns, and what a killed host has left.

export { exchangeOf, takeApart, withRecord } from "./conversation/hand-over.ts";
export { claimFirst } from "./process/claim.ts";
export { unfinishedApplies } from "./workspace/apply.ts";
export { clearAbandoned } from "./workspace/pool.ts";
export { dropSaved, findSaved, listSaved, markSaved, type SavedChanges, saveChanges } from "./workspace/saved.ts";
