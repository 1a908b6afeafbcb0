// Uses the agent's own copy of OpenTelemetry, which registers itself under a global symbol.

type Context = object;

interface Provider {
  getDelegate?(): Provider;
  forceFlush?(): Promise<void>;
}

interface Registered {
  trace?: Provider;
  context?: { active(): Context; with<Value>(context: Context, run: () => Value): Value };
  propagation?: { extract(context: Context, carrier: object, getter: object): Context };
}

const registered = (): Registered | undefined => Reflect.get(globalThis, Symbol.for("opentelemetry.js.api.1"));

/** Runs one turn inside the trial's trace, and sends the agent's spans before the turn's reply goes out. */
export async function traced<Value>(traceparent: string, turn: () => Value): Promise<Awaited<Value>> {
  const { context, propagation } = registered() ?? {};
  try {
    if (!context || !propagation) return await turn();
    const parent = propagation.extract(context.active(), { traceparent }, { get: Reflect.get, keys: Object.keys });
    return await context.with(parent, turn);
  } finally {
    const provider = registered()?.trace?.getDelegate?.();
    // An exporter of the agent's that fails is no failure of the turn.
    if (provider?.forceFlush) await provider.forceFlush().catch(() => {});
  }
}
