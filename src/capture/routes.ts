import type { IncomingMessage, ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { InputError, messageOf } from "../input/error.js";
import { Fault } from "../runs/fault.js";
import type { Toolbox } from "../world/tool.js";
import type { Env } from "./environment.js";
import { Exports } from "./exports.js";
import { decompressed, Refusal, readBody, sendJson } from "./http.js";
import { Switchboard } from "./switchboard.js";
import { serveTools } from "./tools.js";
import { addressUnder, Connections } from "./upstream.js";

/** The line of shared services, whose addresses have no token. */
export const SHARED = "";

const MAX_SPANS = 100_000;
const ADDRESS = /^(\/[0-9a-f-]{36})?\/([^/]+)(.*)$/;

/** What answers at each address: `/TRIAL/tools`, `/TRIAL/mcp`, `/LINE/v1/traces` and `/LINE/PROVIDER/...`. */
export class Routes {
  readonly toolboxes = new Map<string, Toolbox>();
  /** For each line, where its provider routes lead. */
  readonly upstreams = new Map<string, Map<string, URL>>();
  readonly switchboard = new Switchboard();
  readonly exports = new Exports();
  readonly connections: Connections;

  constructor(env: Env) {
    this.connections = new Connections(env);
  }

  async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      await this.#route(request, response);
    } catch (error) {
      if (response.headersSent) return void response.destroy();
      const status = error instanceof Refusal ? error.status : error instanceof InputError ? 400 : 500;
      sendJson(response, status, { error: messageOf(error) });
    }
  }

  upgrade(request: IncomingMessage, socket: Duplex): void {
    socket.on("error", () => socket.destroy());
    const { target } = this.#parse(request);
    if (target) this.connections.tunnel(target, request, socket);
    else socket.end("HTTP/1.1 400 Bad Request\r\nconnection: close\r\n\r\n");
  }

  #parse({ url = "" }: IncomingMessage) {
    const [pathname = "", query] = url.split(/(\?.*)/);
    const [, token = SHARED, route = "", path = ""] = ADDRESS.exec(pathname) ?? [];
    const base = this.upstreams.get(token)?.get(route);
    return { token, route, path, target: base && addressUnder(base, path, query ?? "") };
  }

  async #route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { token, route, path, target } = this.#parse(request);
    const toolbox = this.toolboxes.get(token);
    if (toolbox && route === "tools") return serveTools(toolbox, request, response);
    if (toolbox && route === "mcp") return (await import("./mcp.js")).serveMcp(toolbox, request, response);
    if (target) {
      const traceId = String(request.headers.traceparent).split("-")[1];
      const trial = this.switchboard.sole(this.switchboard.candidates(token, traceId, Date.now()));
      const { record } = await import("./recorder.js");
      return record(request, response, { target, exchanges: trial?.exchanges ?? [], connections: this.connections });
    }
    if (route !== "v1" || !this.upstreams.has(token)) throw new Refusal(404, "No trial is running at this address.");
    // Metrics and logs come to the same endpoint, and are dropped.
    if (path === "/traces") await this.#receive(token, request);
    const protobuf = request.resume().headers["content-type"]?.includes("protobuf");
    if (protobuf) response.writeHead(200, { "content-type": "application/x-protobuf" }).end();
    else sendJson(response, 200, {});
  }

  async #receive(line: string, request: IncomingMessage): Promise<void> {
    const arrived = Date.now();
    const [{ decodeOtlp }, { kindOf }] = await Promise.all([
      import("../trace/otlp-body.js"),
      import("../trace/facts.js"),
    ]);
    const spans = await decodeOtlp(await readBody(decompressed(request)), request.headers["content-type"]);
    this.exports.noteBatch(spans, arrived);
    for (const span of spans) {
      const candidates = this.switchboard.candidates(line, span.traceId, span.start);
      // A service also traces work of its own, such as health checks.
      const trial = candidates.length > 1 && !kindOf(span) ? undefined : this.switchboard.sole(candidates);
      if (!trial) continue;
      trial.lastExport = Date.now();
      if (trial.exported.length < MAX_SPANS) trial.exported.push(span);
      else
        trial.spoiled ??= new Fault(
          "harness",
          `The agent sent more than the limit of ${MAX_SPANS} spans in one trial.`,
        );
    }
  }
}
