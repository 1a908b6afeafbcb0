/** A trial failed through no fault of the agent. It is retried, and never counted against either side. */
export class Fault extends Error {
  override name = "Fault";
  readonly kind: "provider" | "harness";
  /** Set when a provider said that it is being called too often: how long it asked to wait, or 0 if it did not say. */
  readonly retryAfterMs: number | undefined;

  constructor(kind: "provider" | "harness", message: string, retryAfterMs?: number) {
    super(message);
    this.kind = kind;
    this.retryAfterMs = retryAfterMs;
  }
}
