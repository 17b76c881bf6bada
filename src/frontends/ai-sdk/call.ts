import { type LanguageModelV3CallOptions, type SharedV3Warning, UnsupportedFunctionalityError } from "@ai-sdk/provider";
import { type Effort, ReinsError, type RunOptions } from "../../index.ts";
import { withoutUndefined } from "../../util/objects.ts";
import { renderConversation } from "./prompt.ts";

const SAMPLING_SETTINGS = [
  "maxOutputTokens",
  "temperature",
  "stopSequences",
  "topP",
  "topK",
  "presencePenalty",
  "frequencyPenalty",
  "seed",
] as const;

/** Provider options often come from a request, so they cannot reach the posture or the launch. */
const PER_CALL = ["model", "effort"];

export const warningsFor = (call: LanguageModelV3CallOptions): SharedV3Warning[] =>
  SAMPLING_SETTINGS.filter((setting) => call[setting] !== undefined).map((feature) => ({
    type: "unsupported",
    feature,
  }));

function formatNotes(format: LanguageModelV3CallOptions["responseFormat"]): string[] {
  if (format?.type !== "json") return [];
  const subject = [format.name, format.description].filter(Boolean).join(": ");
  return [...(format.schema ? [] : ["Answer with JSON alone."]), ...(subject ? [`The answer is ${subject}`] : [])];
}

/** The run that an AI SDK call asks for. */
export function runOptionsFor(call: LanguageModelV3CallOptions): RunOptions {
  if (call.tools?.length) {
    throw new UnsupportedFunctionalityError({
      functionality: "tools",
      message:
        "An agent runs its own tools and cannot hand a call back to the AI SDK. " +
        "Serve yours from an MCP server and pass it to agentModel as `mcp`.",
    });
  }
  const own = call.providerOptions?.reins ?? {};
  const other = Object.keys(own).find((key) => !PER_CALL.includes(key));
  if (other !== undefined) {
    const message = `providerOptions.reins takes ${PER_CALL.join(" and ")}, not "${other}". Pass other options to agentModel.`;
    throw new ReinsError("invalid-option", message);
  }
  const { prompt, images } = renderConversation(call.prompt);
  const format = call.responseFormat;
  // Version 7 of the AI SDK passes this to a provider of any version.
  const { reasoning } = call as { reasoning?: Effort | "provider-default" };
  return {
    ...(reasoning && reasoning !== "provider-default" && { effort: reasoning }),
    ...withoutUndefined(own),
    prompt: [prompt, ...formatNotes(format)].join("\n\n"),
    ...(images.length > 0 && { images }),
    ...(format?.type === "json" && format.schema && { schema: { ...format.schema } }),
    ...(call.abortSignal && { signal: call.abortSignal }),
  };
}
