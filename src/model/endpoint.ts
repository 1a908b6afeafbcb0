// An OpenAI-compatible endpoint: its key, and whose fault each failure is.
import OpenAI, { APIError } from "openai";
import { messageOf } from "../input/error.js";
import { excerpt } from "../input/plain.js";
import { Fault } from "../runs/fault.js";
import { Rejected } from "./model.js";
import { keyVariable, type ModelSettings } from "./schema.js";

const OPENAI = "https://api.openai.com/v1";
const TIMEOUT_MS = 300_000;
const BAD_REQUESTS = [400, 404, 413, 422];

/** Reads passgate's own environment, never an agent's, so these calls do not pass through the recorder. */
export function connect(model: string, settings: ModelSettings, maxRetries: number) {
  const baseURL = settings.base_url ?? (process.env.OPENAI_BASE_URL || OPENAI);
  const variable = keyVariable(settings);
  const key = (variable && process.env[variable]?.trim()) || undefined;
  const host = URL.canParse(baseURL) ? new URL(baseURL).host : "$OPENAI_BASE_URL, which is not a URL";
  const client = new OpenAI({
    baseURL,
    apiKey: key ?? "none",
    maxRetries,
    timeout: TIMEOUT_MS,
    ...(key === undefined && { defaultHeaders: { Authorization: null } }),
    ...(settings.base_url && { organization: null, project: null }),
  });

  function explained(error: unknown): Error {
    const said = key ? messageOf(error).replaceAll(key, "***") : messageOf(error);
    const message = `${model} at ${host}: ${excerpt(said, 400)}`;
    const { status, headers } = error instanceof APIError ? error : { status: undefined, headers: undefined };
    if (BAD_REQUESTS.includes(status)) {
      return new Rejected(message, status === 413 || /context.(length|size|window)|too (long|large)/i.test(said));
    }
    if (status === 401 || status === 403) {
      const fix = variable ? `Check ${variable}.` : 'Name the variable that holds the key, in "api_key_env".';
      return new Fault("provider", `${message} ${fix}`);
    }
    return new Fault("provider", message, status === 429 ? 1000 * Number(headers?.get("retry-after")) || 0 : undefined);
  }

  async function send<Result>(call: (client: OpenAI) => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    if (key === undefined && (settings.api_key_env || baseURL === OPENAI)) {
      throw new Fault("provider", `${model} needs a key. Set it: export ${variable}=...`);
    }
    try {
      return await call(client);
    } catch (error) {
      signal?.throwIfAborted();
      throw explained(error);
    }
  }

  /** Adds the user's own fields, and drops those that they set to null. */
  function body<Body extends object>(fields: Body): Body {
    const entries = Object.entries({ ...fields, ...settings.extra_body });
    return Object.fromEntries(entries.filter(([, value]) => value !== null)) as Body;
  }

  return { send, body, isOpenAi: /\.(openai|azure)\.com$/.test(host) };
}
