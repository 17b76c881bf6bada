import yoctoSpinner from "yocto-spinner";
import type { AgentEvent, Result, ToolCall } from "../../types.ts";
import { describeUsage, paint } from "./output.ts";

const say = (style: Parameters<typeof paint>[0], text: string): void =>
  console.error(paint(style, text, process.stderr));
const oneLine = (text: string, length: number): string => text.slice(0, length).replace(/\s+/g, " ");

/** A tool call in a few words: its name and its first text argument. */
export function describeCall({ name, input, command }: Pick<ToolCall, "name" | "input" | "command">): string {
  const first =
    typeof input === "string" ? input : Object.values(input ?? {}).find((value) => typeof value === "string");
  return `${name} ${oneLine(command ?? first ?? "", 70)}`.trim();
}

/** Tells standard error what a run is doing: live on a terminal, a line for each step elsewhere. */
export function showProgress(agent: string): { event(event: AgentEvent): void; end(result?: Result): void } {
  const startedAt = performance.now();
  const spinner = process.stderr.isTTY ? yoctoSpinner({ stream: process.stderr, handleSignals: false }) : undefined;
  let doing = "starting";
  const refresh = (): void => {
    if (spinner)
      spinner.text = paint(
        "dim",
        `${agent} · ${((performance.now() - startedAt) / 1000).toFixed(0)}s · ${doing}`,
        process.stderr,
      );
  };
  const clock = spinner && setInterval(refresh, 200).unref();
  refresh();
  spinner?.start();
  const line: typeof say = (style, text) => {
    spinner?.clear();
    say(style, text);
  };
  return {
    event(event) {
      if (event.type === "tool.call") {
        doing = describeCall(event);
        line("dim", `→ ${doing}`);
      } else if (event.type === "tool.result" && event.denied)
        line("yellow", `✗ denied: ${oneLine(event.output, 200)}`);
      else if (event.type === "check.started") {
        doing = `checking: ${oneLine(event.command, 70)}`;
        line("dim", `→ ${doing}`);
      } else if (event.type === "check.ended")
        line(event.passed ? "green" : "yellow", event.passed ? "✓ the check passed" : "✗ the check failed");
      else if (event.type === "notice") line("dim", `· ${oneLine(event.message, 300)}`);
      else if (event.type !== "usage" && event.type !== "check.output")
        doing = event.type === "message" ? "writing" : "thinking";
    },
    end(result) {
      clearInterval(clock);
      spinner?.stop();
      if (!result) return;
      const { status, error, usage, durationMs, sessionRef, check } = result;
      if (check && !check.passed) say("dim", check.output.trimEnd().split("\n").slice(-20).join("\n"));
      if (error)
        say(
          "red",
          `${status}${status === "failed" ? ` (${error.kind})` : ""}: ${error.message}${error.retryAt ? ` Try again at ${error.retryAt}.` : ""}`,
        );
      const facts = [
        `${result.agent} ${status}`,
        `${(durationMs / 1000).toFixed(1)}s`,
        describeUsage(usage),
        sessionRef && `session ${sessionRef}`,
      ];
      say("dim", facts.filter(Boolean).join(" · "));
    },
  };
}
