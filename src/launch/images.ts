import { randomUUID } from "node:crypto";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { ReinsError } from "../errors.ts";
import type { ImageFile } from "../transport.ts";
import type { Image } from "../types.ts";
import { MiB, readBytes } from "../util/text.ts";

const MEDIA_TYPES: unknown[] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const LARGEST = 32 * MiB;

async function loadImage(image: Image, index: number): Promise<ImageFile> {
  const isPath = typeof image === "string";
  const refuse = (fault: string): never => {
    throw new ReinsError("invalid-option", `The image ${isPath ? image : `at index ${index}`} ${fault}.`);
  };
  const bytes = isPath ? readBytes(resolve(image), LARGEST) : image?.data;
  if (!(bytes instanceof Uint8Array)) refuse("must be a path, or { data } with its bytes");
  if (bytes.length > LARGEST) refuse(`is larger than the limit of ${LARGEST / MiB} MiB`);
  // A name or a label may be wrong, and a provider refuses an image whose type is not that of its bytes.
  const type = await (await import("file-type")).fileTypeFromBuffer(bytes);
  if (!type || !MEDIA_TYPES.includes(type.mime)) return refuse("is not a PNG, JPEG, GIF or WebP file");
  return {
    path: `image-${randomUUID()}.${type.ext}`,
    mediaType: type.mime,
    data: Buffer.from(bytes).toString("base64"),
  };
}

/** Reads each image. Its `path` is a name only, until `imagesIn` gives it a folder. */
export function loadImages(images: readonly Image[]): Promise<ImageFile[]> {
  return Promise.all(images.map(loadImage));
}

export function imagesIn(dir: string, images: ImageFile[]): ImageFile[] {
  return images.map((image) => ({ ...image, path: join(dir, image.path) }));
}

/** Vendors that take a path get a copy in their own folder, which they may read and whose name tells the true type. */
export function writeImages(images: ImageFile[]): void {
  for (const { path, data } of images)
    if (!existsSync(path)) writeFileSync(path, data, { encoding: "base64", mode: 0o600 });
}

export function removeImages(images: ImageFile[]): void {
  for (const { path } of images) rmSync(path, { force: true });
}
