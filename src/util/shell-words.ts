/** One piece of a word, as a POSIX shell reads it. None of these lets it chain, redirect, substitute or comment. */
const PIECE = /\\([^\n\0])|'([^'\0]*)'|"((?:[^"\\$`\0]|\\[^\n\0])*)"|([^\s|&;<>()`$"'\\\0]+)/y;
const BLANKS = /[ \t]*/y;

/**
 * The words of one plain command, with no pattern expanded. Nothing where a shell would do more with it. This decides
 * what may run, so it takes only what it knows, where a library's parser would pass over a backtick or a line break.
 */
export function wordsOf(command: string): string[] | undefined {
  const words: string[] = [];
  let word: string | undefined;
  for (let at = 0; at < command.length; ) {
    PIECE.lastIndex = at;
    BLANKS.lastIndex = at;
    const [piece, escaped, single, double, bare] = PIECE.exec(command) ?? [];
    if (piece === undefined) {
      const { length } = BLANKS.exec(command)?.[0] ?? "";
      if (length === 0) return undefined;
      if (word !== undefined) words.push(word);
      word = undefined;
      at += length;
    } else {
      if (word === undefined && bare?.startsWith("#")) return undefined;
      word = (word ?? "") + (escaped ?? single ?? bare ?? double?.replace(/\\([$`"\\])/g, "$1"));
      at += piece.length;
    }
  }
  return word === undefined ? (words.length > 0 ? words : undefined) : [...words, word];
}

/** The words of `command`, if it is plain and starts with all the words of one of `allowed`. */
export function allowedWords(command: string, allowed: readonly string[]): string[] | undefined {
  const words = wordsOf(command);
  return allowed.some((each) => wordsOf(each)?.every((word, at) => word === words?.[at])) ? words : undefined;
}

/** The word as a POSIX shell must be given it. */
export const quoted = (word: string): string =>
  /^[\w./:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
