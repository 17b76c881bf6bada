import { readRecords } from "../rules/records.ts";
import { compileRules } from "../rules/rules.ts";
import { asText } from "../rules/template.ts";
import type { Report, Transport, Turn } from "../transport.ts";
import { onAbort } from "../util/timing.ts";

/** The generic runner: one process for one turn, with its input on standard input and its records on standard output. */
export const cliTransport: Transport = {
  name: "cli",
  singleTurn: true,
  rulesOnly: true,
  async connect({ spawn, section }) {
    const vendor = spawn();
    const logRules = compileRules(section.stream?.stderr ?? []);
    const turn = async ({ stdin, record, report, signal }: Turn): Promise<void> => {
      onAbort(signal, () => void vendor.stop());
      vendor.stdin.end(typeof stdin === "object" ? `${JSON.stringify(stdin)}\n` : asText(stdin));
      const stray = (line: string): void => {
        const isKnown = logRules({ line }, (emitted, raw) => report(emitted as Report, raw));
        if (!isKnown) report({ type: "notice", message: line });
      };
      await readRecords(vendor.stdout, section.stream?.format, record, stray);
      await vendor.exited;
    };
    return { open: async () => ({ singleTurn: true, turn }) };
  },
};
