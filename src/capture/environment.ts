export type Env = Record<string, string | undefined>;

/** A route of the recorder, the variable that sends an SDK to it, and where that SDK would go without it. */
const PROVIDERS = [
  { route: "openai", variable: "OPENAI_BASE_URL", home: "https://api.openai.com/v1" },
  { route: "anthropic", variable: "ANTHROPIC_BASE_URL", home: "https://api.anthropic.com" },
  // LangChain prefers this older name when it is set.
  { route: "openai-base", variable: "OPENAI_API_BASE" },
];

/** Where each route forwards to. A value that is no URL is left for the agent's SDK to report. */
export function upstreamsOf(env: Env): Map<string, URL> {
  return new Map(
    PROVIDERS.flatMap(({ route, variable, home }) => {
      // LiteLLM would have used OPENAI_API_BASE, had passgate not set the newer name.
      const base = env[variable]?.trim() || (route === "openai" && env.OPENAI_API_BASE?.trim()) || home || "";
      return /^https?:/i.test(base) && URL.canParse(base) ? [[route, new URL(base)] as const] : [];
    }),
  );
}

/** Keeps calls to loopback away from the user's proxy. */
export function bypassingProxy(env: Env): Record<string, string> {
  if (!Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name))) return {};
  const hosts = env.no_proxy || env.NO_PROXY;
  const bypass = hosts === "*" ? hosts : [hosts, "127.0.0.1"].filter(Boolean).join(",");
  return { no_proxy: bypass, NO_PROXY: bypass };
}

/** The variables that send an agent's model calls and spans to `address`. */
export function pointingAt(address: string, env: Env): Record<string, string> {
  const upstreams = upstreamsOf(env);
  const recorded = PROVIDERS.filter(({ route }) => upstreams.has(route));
  return {
    ...Object.fromEntries(recorded.map(({ route, variable }) => [variable, `${address}/${route}`])),
    ...bypassingProxy(env),
    OTEL_EXPORTER_OTLP_ENDPOINT: address,
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${address}/v1/traces`,
    OTEL_EXPORTER_OTLP_PROTOCOL: "http/protobuf",
    OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: "http/protobuf",
    OTEL_TRACES_SAMPLER: "always_on",
    // The default of five seconds would be added to every trial.
    OTEL_BSP_SCHEDULE_DELAY: "50",
  };
}
