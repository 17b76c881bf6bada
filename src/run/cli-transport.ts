import { asText } from "../launch/template.ts";
import { readRecords } from "../stream/records.ts";
import { compileRules } from "../stream/rules.ts";
import type { Report, Transport, Turn } from "../transport.ts";

/** The generic runner: one process for one turn, with its input on standard input and its records on standard output. */
export const cliTransport: Transport = {
  name: "cli",
  async connect({ spawn, section }) {
    const vendor = spawn();
    const logRules = compileRules(section.stream?.stderr ?? []);
    const turn = async ({ stdin, record, report }: Turn): Promise<void> => {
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
