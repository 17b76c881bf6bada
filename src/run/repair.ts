import { answerSchema, findOutput } from "../answer/schema.ts";
import type { TurnResult } from "../conversation/turn.ts";
import { messageOf } from "../errors.ts";
import type { Schema } from "../types.ts";

/** Gives a completed turn its validated `output`, or fails it as `invalid-output` and says what the `problem` is. */
export async function checkAnswer(turn: TurnResult, schema?: Schema): Promise<TurnResult & { problem?: string }> {
  const text = turn.text || (turn.output === undefined ? "" : JSON.stringify(turn.output));
  if (!schema || turn.status !== "completed") return { ...turn, text, output: undefined };
  const found = await findOutput(answerSchema(schema), turn.text, turn.output).catch((error) => ({
    problem: messageOf(error),
  }));
  if ("output" in found) return { ...turn, text, output: found.output };
  const error = { kind: "invalid-output" as const, message: `The answer does not match the schema:\n${found.problem}` };
  return { ...turn, text, output: undefined, status: "failed", error, problem: found.problem };
}

export const repairPrompt = (problem: string): string =>
  `Your answer does not match the required JSON Schema:\n${problem}\n\nAnswer again, with the corrected JSON alone.`;

/** For a new conversation, where the one that gave the answer cannot go on. */
export const retoldPrompt = (prompt: string, answer: string, followUp: string): string =>
  `${prompt}\n\nYou answered:\n${answer}\n\n${followUp}`;
