import { Lexer, type Links, type Token, type Tokens } from "marked";
import { type Cut, FIRST_CUT, nextCut, pieceOf } from "./pieces.ts";

interface Piece<Drawn> {
  text: string;
  /** Where it starts with an ordered list that the piece before it ends with: the next number. */
  listGoesOnAt?: number;
  /** The same for the next piece. */
  listEndsAt?: number;
  /** The length of all link definitions when it was drawn, which grows as they arrive. */
  linksLength: number;
  drawn: Drawn;
}

const orderedList = (token: Token | undefined): Tokens.List | undefined =>
  token?.type === "list" && token.ordered ? (token as Tokens.List) : undefined;

/** Parses a growing Markdown text a piece at a time, and carries over the cuts what belongs to the whole: list numbers and link definitions. */
export class PieceReader<Drawn> {
  /** A piece that cannot be parsed comes as its text. */
  readonly #draw: (piece: Token[] | string) => Drawn;
  #settled: Piece<Drawn>[] = [];
  #cut: Cut = FIRST_CUT;
  #links: Links = Object.create(null);
  #text = "";

  constructor(draw: (piece: Token[] | string) => Drawn) {
    this.#draw = draw;
  }

  /** Reads about `budget` more characters. Call it again until `isWhole`. */
  read(text: string, budget: number): { pieces: Drawn[]; isWhole: boolean } {
    if (text.length < this.#text.length) [this.#settled, this.#cut, this.#links] = [[], FIRST_CUT, Object.create(null)];
    this.#text = text;
    let left = budget;
    let cut = nextCut(text, this.#cut);
    for (; cut && left > 0; cut = nextCut(text, cut)) {
      left -= cut.end - this.#cut.end;
      this.#settled.push(this.#parse(pieceOf(text, this.#cut, cut), this.#settled.at(-1)?.listEndsAt, this.#links));
      this.#cut = cut;
    }
    if (cut) return { pieces: this.#settled.map(({ drawn }) => drawn), isWhole: false };

    // The last piece may end in half a definition, so what it defines is not kept.
    const links: Links = Object.assign(Object.create(null), this.#links);
    const last = this.#parse(pieceOf(text, this.#cut), this.#settled.at(-1)?.listEndsAt, links);
    const isStale = ({ text: own, linksLength }: Piece<Drawn>): boolean =>
      linksLength !== last.linksLength && own.includes("]");
    for (const [at, piece] of this.#settled.entries()) {
      if (left <= 0 || !isStale(piece)) continue;
      left -= piece.text.length;
      this.#settled[at] = this.#parse(piece.text, piece.listGoesOnAt, links);
    }
    return { pieces: [...this.#settled, last].map(({ drawn }) => drawn), isWhole: !this.#settled.some(isStale) };
  }

  /** Adds the piece's own definitions to `links`. */
  #parse(text: string, listGoesOnAt: number | undefined, links: Links): Piece<Drawn> {
    const lexer = new Lexer({ gfm: true, breaks: true });
    lexer.tokens.links = links;
    let tokens: Token[] | undefined;
    try {
      tokens = lexer.lex(text).filter(({ type }) => type !== "space");
    } catch {
      // Thousands of nested quotes overflow the lexer's stack.
    }
    const [first, last] = [orderedList(tokens?.[0]), orderedList(tokens?.at(-1))];
    if (first && listGoesOnAt) first.start = listGoesOnAt;
    const listEndsAt = last && Number(last.start) + last.items.length;
    return {
      text,
      listGoesOnAt,
      listEndsAt,
      linksLength: JSON.stringify(links).length,
      drawn: this.#draw(tokens ?? text),
    };
  }
}
