import { RequestError } from "@agentclientprotocol/sdk";
import type { ContentBlock, PromptResponse, Usage } from "@agentclientprotocol/sdk/unstable";
import { type ErrorKind, ignore, merge, onAbort, type Turn } from "../../src/plugin.ts";
import type { Controls } from "./controls.ts";
import type { Peer } from "./peer.ts";
import { Reader } from "./reader.ts";
import type { Fields, SessionSettings, TurnSettings } from "./settings.ts";

export interface OpenSession {
  controls: Controls;
  settings: SessionSettings;
  /** As the last response gave it. */
  usage: Partial<Usage>;
}

/** Many agents take a refusal for the user's wish to stop, and end the turn without an answer. */
const GO_ON = "That tool call was denied. Go on without it.";
const MOST_GO_ONS = 8;
const CANCEL_EVERY_MS = 250;

const CUT_SHORT: Record<string, [ErrorKind, string]> = {
  max_tokens: ["output-limit", "It reached its limit of tokens"],
  refusal: ["content-filter", "The model refused to go on"],
  max_turn_requests: ["incomplete", "It reached its limit of model requests in one turn"],
  cancelled: ["incomplete", "It cancelled the turn by itself"],
};

function contentOf({ capabilities, host }: Peer, { prompt, images }: Turn): ContentBlock[] {
  if (images.length > 0 && !capabilities.promptCapabilities?.image)
    throw new Error(`${host.spec.name} takes no images over ACP. Leave them out, or use another transport.`);
  return [
    { type: "text", text: prompt },
    ...images.map(({ data, mediaType }): ContentBlock => ({ type: "image", data, mimeType: mediaType })),
  ];
}

function reportUsage({ settings }: Peer, session: OpenSession, turn: Turn, response: PromptResponse): void {
  const { usage } = response;
  if (!usage || settings.usage === false) return;
  const earlier = settings.usage === "opened" ? session.usage : {};
  session.usage = usage;
  const share = (name: Exclude<keyof Usage, "_meta">): number | undefined =>
    typeof usage[name] === "number" ? Math.max(0, usage[name] - (earlier[name] ?? 0)) : undefined;
  turn.report(
    {
      type: "usage",
      inputTokens: share("inputTokens"),
      cachedInputTokens: share("cachedReadTokens"),
      outputTokens: share("outputTokens"),
      reasoningTokens: share("thoughtTokens"),
      total: settings.usage === "conversation" ? "conversation" : undefined,
    },
    response,
  );
}

function reportEnd(turn: Turn, { failure, retrying }: Reader, response: PromptResponse): void {
  const { stopReason } = response;
  const fail = (kind: ErrorKind | undefined, message: string): void => {
    turn.report({ type: "error", message, kind, fatal: true }, response);
    turn.report({ type: "end", status: "failed" }, response);
  };
  if (failure) fail(undefined, failure);
  else if (retrying) fail(undefined, `The stream ended in a retry: ${retrying}`);
  else if (stopReason === "end_turn") turn.report({ type: "end", status: "completed" }, response);
  else fail(...(CUT_SHORT[stopReason] ?? ["incomplete", `It stopped for the reason "${stopReason}"`]));
}

async function converse(peer: Peer, session: OpenSession, turn: Turn, reader: Reader, params: Fields): Promise<void> {
  const method = "session/prompt";
  for (let round = 0, prompt = params.prompt; !turn.signal.aborted; round++) {
    reader.endsOnRefusal = false;
    const answer = await peer.agent.request<PromptResponse | null>(method, { ...params, prompt }).catch((error) => {
      if (error instanceof RequestError) turn.record({ method, error: error.toErrorResponse() });
      throw error;
    });
    const result = answer ?? ({} as PromptResponse);
    reader.calls.flush();
    turn.record({ method, result });
    reportUsage(peer, session, turn, result);
    // A refusal has no field for words, so they follow in a prompt.
    const reasons = reader.reasons.splice(0).map((reason) => `The user said: ${reason}`);
    const wasPutOff =
      (reader.endsOnRefusal || reasons.length > 0) &&
      !reader.failure &&
      ["end_turn", "cancelled"].includes(result.stopReason);
    if (!wasPutOff) return reportEnd(turn, reader, result);
    if (round === MOST_GO_ONS) return reportEnd(turn, reader, { ...result, stopReason: "max_turn_requests" });
    prompt = [{ type: "text", text: [GO_ON, ...reasons].join("\n") }];
  }
}

/** Resolves when the agent has answered the prompt, or its cancellation. */
export async function runTurn(peer: Peer, session: OpenSession, turn: Turn): Promise<void> {
  const { controls, settings } = session;
  const { sessionId } = controls;
  const own: TurnSettings = turn.params;
  const params = merge({ sessionId, prompt: contentOf(peer, turn) }, own.params, "add") as Fields;
  await controls.apply(merge(settings, own, "replace") as TurnSettings);
  peer.requireIdle(sessionId);

  const reader = new Reader(turn, peer.settings, settings.allow);
  turn.report({ type: "session.started", sessionRef: sessionId, model: controls.model });
  for (const line of peer.banner.splice(0)) reader.stray(line);
  peer.turns.set(sessionId, reader);
  let repeating: NodeJS.Timeout | undefined;
  const stopListening = onAbort(turn.signal, () => {
    const cancel = (): void => void peer.agent.notify("session/cancel", { sessionId }).catch(ignore);
    cancel();
    // An agent that is still setting the turn up has nothing to cancel yet, and forgets the request.
    repeating = setInterval(cancel, CANCEL_EVERY_MS).unref();
  });
  try {
    await converse(peer, session, turn, reader, params);
  } catch (error) {
    // Some agents answer a cancelled prompt with an error.
    if (!turn.signal.aborted) throw error;
  } finally {
    stopListening();
    clearInterval(repeating);
    peer.turns.delete(sessionId);
  }
}
