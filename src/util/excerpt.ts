/** UTF-8 text of which only a part may be worth reading. */
export interface Source {
  size: number;
  read(start: number, end: number): Buffer;
}

export interface Excerpt {
  text: string;
  omittedBytes: number;
}

export function textSource(text: string): Source {
  const bytes = Buffer.from(text);
  return { size: bytes.length, read: (start, end) => bytes.subarray(start, end) };
}

const isContinuation = (byte: number | undefined): boolean => ((byte ?? 0) & 0xc0) === 0x80;

const decode = (bytes: Buffer): string => new TextDecoder("utf-8", { fatal: true }).decode(bytes);

/** The text, or past `limit` bytes its head and tail around a note. Throws for bytes that are not UTF-8. */
export function excerpt({ size, read }: Source, limit: number): Excerpt {
  if (size <= limit) return { text: decode(read(0, size)), omittedBytes: 0 };
  const half = Math.floor(limit / 2);
  const head = read(0, half + 1);
  const tail = read(size - half, size);
  // Both cuts move to the start of a character.
  let [headEnd, tailStart] = [half, 0];
  while (isContinuation(head[headEnd])) headEnd--;
  while (isContinuation(tail[tailStart])) tailStart++;
  const omittedBytes = size - headEnd - (half - tailStart);
  const note = `\n[… truncated: ${omittedBytes} of ${size} bytes left out here …]\n`;
  return { text: decode(head.subarray(0, headEnd)) + note + decode(tail.subarray(tailStart)), omittedBytes };
}
