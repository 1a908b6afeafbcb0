// The far end of peer.ts, for a peer that runs on Node.
import { Socket } from "node:net";
import { inspect } from "node:util";
import { eachLine } from "./lines.js";

/** An error in one sentence, with the causes that SDKs tuck behind "Connection error". */
export function describeError(error: unknown, depth = 0): string {
  if (!(error instanceof Error)) return typeof error === "string" ? error : inspect(error);
  const cause = error.cause === undefined || depth > 2 ? "" : ` (${describeError(error.cause, depth + 1)})`;
  return `${error.name === "Error" ? "" : `${error.name}: `}${error.message}${cause}`;
}

/** Answers passgate's requests until it hangs up. Returns the function with which to ask passgate in turn. */
export function serveParent<Request>(answer: (request: Request) => Promise<unknown>) {
  const channel = new Socket({ fd: 3 });
  const waiting = new Map<number, (result: unknown) => void>();
  let lastCall = 0;
  const send = (message: object): boolean => channel.write(`${JSON.stringify(message)}\n`);
  eachLine(channel, Number.POSITIVE_INFINITY, async (line) => {
    const { id, call, request, result } = JSON.parse(line);
    if (call !== undefined) {
      waiting.get(call)?.(result);
      waiting.delete(call);
      return;
    }
    try {
      send({ id, result: await answer(request) });
    } catch (error) {
      console.error(error);
      send({ id, error: describeError(error) });
    }
  });
  channel.on("error", () => {}).on("close", () => process.exit());
  return (request: unknown): Promise<unknown> =>
    new Promise((resolve) => {
      send({ call: ++lastCall, request });
      waiting.set(lastCall, resolve);
    });
}
