import { readFileSync, readlinkSync, type Stats } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { isInside, realPathToBe } from "../util/paths.ts";
import { escapeRegex, MiB } from "../util/text.ts";
import { type BytePath, bytesOf, toBytePath, toText, under } from "./byte-paths.ts";

export interface Trees {
  original: string;
  copy: string;
}

/** Where package managers write the checkout's own path: launchers, and the records of packages that are linked in. */
const NAMES_ITS_PLACE =
  /(^|\/)(node_modules\/\.bin\/[^/]+|[^/]*env[^/]*\/bin\/[^/]+|site-packages\/([^/]+\.(pth|egg-link)|__editable__[^/]*\.py))$/;

/** A link that leads into the original leads into the copy. One that leads elsewhere goes on leading there. */
export function targetInCopy({ original, copy }: Trees, path: BytePath): { target: Buffer; isAdapted: boolean } {
  const target = readlinkSync(under(original, path), "buffer");
  const [written, place] = [target.toString(), dirname(toText(path))];
  const climbsOut = isAbsolute(written) || /^\.\.(\/|$)/.test(join(place, written));
  if (!climbsOut) return { target, isAdapted: false };
  const named = resolve(original, place, written);
  const ends = [join(realPathToBe(dirname(named)), basename(named)), realPathToBe(named)];
  const inner = ends.find((end) => isInside(original, end));
  const adapted = inner ? join(copy, relative(original, inner)) : named;
  return adapted === written ? { target, isAdapted: false } : { target: Buffer.from(adapted), isAdapted: true };
}

/** The content for the copy, where the file names the original's folder and would load code from there. */
export function contentInCopy({ original, copy }: Trees, path: BytePath, { size }: Stats): Buffer | undefined {
  if (size > MiB || !NAMES_ITS_PLACE.test(path)) return undefined;
  const text = readFileSync(under(original, path), "latin1");
  const adapted = text.replace(new RegExp(`${escapeRegex(toBytePath(original))}(?![\\w.-])`, "g"), () =>
    toBytePath(copy),
  );
  return adapted === text || text.includes("\0") ? undefined : bytesOf(adapted);
}
