import { readdirSync, readFileSync } from "node:fs";

/** A process may end while it is looked at. */
function unlessGone(read, otherwise) {
  try {
    return read();
  } catch {
    return otherwise;
  }
}

const readOr = (path) => unlessGone(() => readFileSync(path, "utf8"), "");

function below(pid) {
  const tasks = unlessGone(() => readdirSync(`/proc/${pid}/task`), []);
  const children = tasks.flatMap((task) => readOr(`/proc/${pid}/task/${task}/children`).split(" ").filter(Boolean));
  return children.flatMap((child) => [Number(child), ...below(child)]);
}

/** The memory, in MiB, of all processes below this one but the model. A page that several share counts once in all. */
export function heldMiB(modelPid) {
  const sizeOf = (pid) => Number(/^Pss: +(\d+)/m.exec(readOr(`/proc/${pid}/smaps_rollup`))?.[1] ?? 0);
  return below(process.pid).reduce((sum, pid) => sum + (pid === modelPid ? 0 : sizeOf(pid)), 0) / 1024;
}
