// Markdown becomes elements by way of its tokens, never by way of HTML: an agent's text cannot add a tag or load a file.
import type { MarkedToken, Token, Tokens } from "marked";
import { type ComponentChild, h, type VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { PieceReader } from "./piece-reader.ts";
import { Code } from "./widgets.tsx";

const MAX_DEPTH = 24;
const CHARACTERS_A_FRAME = 8000;

/** The parser gets one entity at a time, which can hold no tag. */
const decode = (text: string): string =>
  text.replace(/&#?\w{1,32};/g, (entity) => {
    if (!entities.has(entity))
      entities.set(entity, new DOMParser().parseFromString(`<p>${entity}`, "text/html").body.textContent);
    return entities.get(entity) as string;
  });
const entities = new Map<string, string>();

function link(href: string, label: ComponentChild): ComponentChild {
  if (!/^https?:\/\//i.test(href)) return <span title={href}>{label}</span>;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer noopener">
      {label}
    </a>
  );
}

function table({ header, rows }: Tokens.Table, depth: number): VNode {
  const row = (cells: Tokens.TableCell[]): VNode => (
    <tr>{cells.map((cell) => h(cell.header ? "th" : "td", { class: cell.align }, nodes(cell.tokens, depth)))}</tr>
  );
  return (
    <table>
      <thead>{row(header)}</thead>
      <tbody>{rows.map(row)}</tbody>
    </table>
  );
}

function node(token: MarkedToken, depth: number): ComponentChild {
  const inner = "tokens" in token && token.tokens && nodes(token.tokens, depth);
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "text":
      return inner || decode(token.text);
    case "escape":
      return token.text;
    case "paragraph":
      return <p>{inner}</p>;
    case "heading":
      return h(`h${Math.min(token.depth + 1, 6)}`, null, inner);
    case "blockquote":
    case "strong":
    case "em":
    case "del":
    case "hr":
    case "br":
      return h(token.type, null, inner);
    case "codespan":
      return <code>{token.text}</code>;
    case "code":
      return <Code label={token.lang?.split(" ")[0] || "text"} text={token.text} />;
    case "list":
      return token.ordered ? (
        <ol start={Number(token.start)}>{nodes(token.items, depth)}</ol>
      ) : (
        <ul>{nodes(token.items, depth)}</ul>
      );
    case "list_item":
      return <li>{inner}</li>;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return table(token, depth);
    case "link":
      return link(token.href, inner);
    case "image":
      return link(token.href, `Image: ${token.text || token.href}`);
    case "html":
      return h(token.block ? "p" : "span", { class: "plain" }, token.raw);
  }
}

const nodes = (tokens: Token[], depth: number): ComponentChild[] =>
  tokens.map((token) => (depth > MAX_DEPTH ? token.raw : node(token as MarkedToken, depth + 1)));

const draw = (piece: Token[] | string): VNode =>
  typeof piece === "string" ? <div class="piece plain">{piece}</div> : <div class="piece">{nodes(piece, 0)}</div>;

/** Preact skips an element that it has seen, so a settled piece costs nothing more. */
export function Markdown({ text }: { text: string }): VNode {
  const [reader] = useState(() => new PieceReader(draw));
  const [, redraw] = useState({});
  const { pieces, isWhole } = reader.read(text, CHARACTERS_A_FRAME);
  useEffect(() => {
    if (isWhole) return;
    const timer = setTimeout(() => redraw({}));
    return () => clearTimeout(timer);
  });
  return <div class="markdown">{pieces}</div>;
}
