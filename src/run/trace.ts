import type { Attributes, Span } from "@opentelemetry/api";
import { Redactor } from "../events/secrets.ts";
import { VERSION } from "../spec/builtin.gen.ts";
import type { EventBody, ResolvedOptions, Result } from "../types.ts";
import { ignore } from "../util/timing.ts";

export interface Trace {
  hear(event: EventBody): void;
  end(result: Result): void;
}

/** Set once an application has registered a provider. Without one there is no need to load the package. */
const REGISTERED = Symbol.for("opentelemetry.js.api.1");

const message = (role: string, content: string, rest?: object): string =>
  JSON.stringify([{ role, parts: [{ type: "text", content }], ...rest }]);

/** A run as a span, by OpenTelemetry's conventions for generative AI. */
export async function startTrace(
  { agent, model, prompt = "" }: ResolvedOptions,
  secrets: Set<string>,
): Promise<Trace | undefined> {
  const api = REGISTERED in globalThis ? await import("@opentelemetry/api").catch(ignore) : undefined;
  if (!api) return undefined;
  const tracer = api.trace.getTracer("agent-reins", VERSION);
  const keepsContent = /^(true|span_only|span_and_event)$/i.test(
    process.env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT ?? "",
  );
  const content = (attributes: () => Attributes): Attributes => (keepsContent ? attributes() : {});
  const attributes = {
    "gen_ai.operation.name": "invoke_agent",
    "gen_ai.provider.name": agent,
    "gen_ai.agent.name": agent,
    "gen_ai.request.model": model,
    ...content(() => ({ "gen_ai.input.messages": message("user", new Redactor([...secrets]).redact(prompt)) })),
  };
  const run = tracer.startSpan(`invoke_agent ${agent}`, { kind: api.SpanKind.CLIENT, attributes });
  const tools = new Map<string, Span>();
  const finish = (span: Span, errorType: string | undefined): void => {
    if (errorType) span.setAttribute("error.type", errorType).setStatus({ code: api.SpanStatusCode.ERROR });
    span.end();
  };
  return {
    hear(event) {
      if (event.type === "tool.call") {
        const { id, name, parentId = "", input } = event;
        const own = {
          "gen_ai.operation.name": "execute_tool",
          "gen_ai.tool.name": name,
          "gen_ai.tool.call.id": id,
          ...content(() => ({ "gen_ai.tool.call.arguments": JSON.stringify(input) })),
        };
        const parent = api.trace.setSpan(api.ROOT_CONTEXT, tools.get(parentId) ?? run);
        tools.set(id, tracer.startSpan(`execute_tool ${name}`, { attributes: own }, parent));
      } else if (event.type === "tool.result") {
        const span = tools.get(event.id)?.setAttributes(content(() => ({ "gen_ai.tool.call.result": event.output })));
        if (span) finish(span, event.denied ? "denied" : event.isError ? "tool_error" : undefined);
        tools.delete(event.id);
      }
    },
    end({ status, error, usage, text, ...result }) {
      for (const span of tools.values()) finish(span, status === "completed" ? undefined : status);
      run.setAttributes({
        "gen_ai.provider.name": result.agent,
        "gen_ai.response.id": result.runId,
        "gen_ai.response.model": result.model,
        "gen_ai.conversation.id": result.sessionRef,
        "gen_ai.usage.input_tokens": usage.inputTokens,
        "gen_ai.usage.cache_read.input_tokens": usage.cachedInputTokens,
        "gen_ai.usage.output_tokens": usage.outputTokens,
        ...content(() => ({
          "gen_ai.output.messages": message("assistant", text, {
            finish_reason: status === "completed" ? "stop" : "error",
          }),
        })),
      });
      finish(run, status === "completed" ? undefined : status === "failed" ? error?.kind : status);
    },
  };
}
