import { ReinsError } from "../errors.ts";

/** A switch for a machine or a CI organisation, which no option or config can undo. */
export function requireEnabled(): void {
  if (/^(0|false|)$/i.test(process.env.REINS_DISABLED?.trim() ?? "")) return;
  throw new ReinsError("disabled", "REINS_DISABLED is set, so Reins starts no run. Unset it to go on.");
}
