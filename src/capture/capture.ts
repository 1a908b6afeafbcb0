import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf } from "../input/error.js";
import type { Fault } from "../runs/fault.js";
import type { SpanContext } from "../trace/record.js";
import type { Span } from "../trace/span.js";
import type { Toolbox } from "../world/tool.js";
import { Refusal, sendJson } from "./http.js";
import { serveTools } from "./tools.js";

type Env = Record<string, string | undefined>;

/** What the trial itself knows of the path. */
export interface Account {
  own: Span[];
  reported?: Span[];
  messages?: unknown[];
  failed?: boolean;
  needsPath?: boolean;
}

export interface Watch {
  toolsUrl: string;
  mcpUrl: string;
  finish(account: Account): Promise<{ spans: Span[]; fault?: Fault }>;
}

export interface Lane {
  env: Record<string, string>;
  watch(trial: { root: SpanContext; toolbox: Toolbox }): Watch;
}

export interface Capture {
  lane(env?: Env): Lane;
  close(): Promise<void>;
}

export async function startCapture(_env: Env): Promise<Capture> {
  const toolboxes = new Map<string, Toolbox>();
  const server = createServer(async (request, response) => {
    try {
      const toolbox = toolboxes.get(request.url ?? "");
      if (!toolbox) throw new Refusal(404, "No trial is running at this address.");
      await serveTools(toolbox, request, response);
    } catch (error) {
      sendJson(response, error instanceof Refusal ? error.status : 500, { error: messageOf(error) });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    lane: () => ({
      env: {},
      watch({ toolbox }) {
        const path = `/${randomUUID()}`;
        toolboxes.set(`${path}/tools`, toolbox);
        return {
          toolsUrl: `${origin}${path}/tools`,
          mcpUrl: `${origin}${path}/mcp`,
          async finish({ own, reported = [] }) {
            toolboxes.delete(`${path}/tools`);
            return { spans: own.length > 0 ? own : reported };
          },
        };
      },
    }),
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
