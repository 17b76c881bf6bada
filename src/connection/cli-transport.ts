import { compileMatch, compilePath, textOf } from "../rules/expressions.ts";
import { readRecords } from "../rules/records.ts";
import { compileRules } from "../rules/rules.ts";
import { asText } from "../rules/template.ts";
import type { TransportSpec } from "../spec/schema.gen.ts";
import type { Report, Transport, Turn, VendorProcess } from "../transport.ts";
import { ignore, onAbort } from "../util/timing.ts";

type Reset = NonNullable<NonNullable<TransportSpec["warm"]>["reset"]>;

/** Takes the place of the listener before it. Resolves when the process has ended. */
type Listen = (onRecord: Turn["record"], onStray?: (line: string) => void) => Promise<unknown>;

/** One reading of a process's output, for whoever is listening at the time. */
function outputOf(vendor: VendorProcess, { stream }: TransportSpec): Listen {
  let [onRecord, onStray]: Parameters<Listen> = [ignore];
  let ended: Promise<unknown> | undefined;
  return (...listener) => {
    [onRecord, onStray] = listener;
    ended ??= readRecords(
      vendor.stdout,
      stream?.format,
      (raw, line) => onRecord(raw, line),
      (line) => onStray?.(line),
    );
    return ended.then(() => vendor.exited);
  };
}

/** Starts a new conversation in a process that has had one. Resolves with its id, where the spec tells it. */
function reset(vendor: VendorProcess, listen: Listen, { send, expect, until, sessionRef }: Reset): Promise<string> {
  const [confirms, ends] = [compileMatch(expect), compileMatch(until)];
  let isConfirmed = false;
  vendor.stdin.write(`${JSON.stringify(send)}\n`);
  return new Promise((resolve, reject) => {
    const fail = (): void => reject(new Error("The vendor did not start a new conversation."));
    const hear = (record: unknown): void => {
      isConfirmed ||= confirms(record);
      if (!ends(record)) return;
      if (isConfirmed) resolve(sessionRef ? textOf(compilePath(sessionRef)(record)) : "");
      else fail();
    };
    listen(hear).then(fail, fail);
  });
}

/** The generic runner: a prompt goes to standard input, and its records come on standard output. */
export const cliTransport: Transport = {
  name: "cli",
  singleTurn: true,
  rulesOnly: true,
  async connect({ spawn, section }) {
    const vendor = spawn();
    const listen = outputOf(vendor, section);
    const logRules = compileRules(section.stream?.stderr ?? []);
    let isUsed = false;

    async function turn({ stdin, record, report, signal }: Turn, keepsProcess: boolean): Promise<void> {
      isUsed = true;
      onAbort(signal, () => void vendor.stop());
      vendor.stdin[keepsProcess ? "write" : "end"](
        typeof stdin === "object" ? `${JSON.stringify(stdin)}\n` : asText(stdin),
      );
      await listen(record, (line) => {
        const isKnown = logRules({ line }, (emitted, raw) => report(emitted as Report, raw));
        if (!isKnown) report({ type: "notice", message: line });
      });
    }

    return {
      async open({ keepsProcess = false }) {
        const storedAs = isUsed ? await reset(vendor, listen, section.warm?.reset as Reset) : undefined;
        return { singleTurn: true, storedAs, turn: (each) => turn(each, keepsProcess) };
      },
    };
  },
};
