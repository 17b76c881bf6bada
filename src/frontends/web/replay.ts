import { takeApart } from "../../admin-changes.ts";
import { type ContentBlock, type HistoryMessage, totalUsage } from "../../index.ts";
import { showCall } from "./calls.ts";
import type { Settings, Step } from "./protocol.ts";

function wordsOf(block: ContentBlock): string[] {
  if (block.type === "command") return [`${block.name} ${block.args ?? ""}`.trim()];
  return block.type === "text" ? [block.text] : [];
}

function stepOf(block: ContentBlock, root: string): Step {
  if (block.type === "tool.call") return { type: "tool.call", ...showCall(block, root) };
  if (block.type === "tool.result") return block;
  if (block.type === "reasoning") return { ...block, delta: false };
  return { type: "message", text: wordsOf(block).join(""), delta: false };
}

/** Only the user's words open a turn: tool results have that role too. */
function byTurn(messages: HistoryMessage[]): HistoryMessage[][] {
  const turns: HistoryMessage[][] = [];
  for (const message of messages) {
    if (turns.length === 0 || (message.role === "user" && message.content.flatMap(wordsOf).length > 0)) turns.push([]);
    turns.at(-1)?.push(message);
  }
  return turns;
}

/** A vendor's stored conversation as the steps of each turn. It does not say how a turn ended, only whether an answer ends it. */
export function replay(messages: HistoryMessage[], settings: Settings, sessionRef: string, root: string): Step[][] {
  return byTurn(messages).map((turn) => {
    const words = turn.flatMap(({ role, content }) => (role === "user" ? content.flatMap(wordsOf) : []));
    const blocks = turn.flatMap(({ role, content }) =>
      content.filter((block) => role === "assistant" || wordsOf(block).length === 0),
    );
    const isAnswered = blocks.at(-1)?.type === "text" || turn[0]?.content[0]?.type === "command";
    const usage = totalUsage(turn.flatMap((message) => message.usage ?? []));
    return [
      { type: "start", prompt: takeApart(words.join("\n\n")).own, settings },
      { type: "ready", sessionRef },
      ...blocks.map((block) => stepOf(block, root)),
      { type: "end", status: isAnswered ? "completed" : "unanswered", usage },
    ];
  });
}
