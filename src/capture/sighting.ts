import type { Fault } from "../runs/fault.js";
import { now, type SpanContext } from "../trace/record.js";
import type { Span } from "../trace/span.js";
import type { Toolbox } from "../world/tool.js";
import type { Exchange } from "./exchange.js";

/** What the server has seen of one trial. */
export class Sighting {
  readonly root: SpanContext;
  readonly toolbox: Toolbox;
  readonly start = now();
  /** The same moment by the clock that the agent's spans use, from which `now` drifts. */
  readonly wallStart = Date.now();
  readonly exchanges: Exchange[] = [];
  /** The agent's own spans. */
  readonly exported: Span[] = [];
  lastExport = 0;
  /** Set when what was seen cannot be trusted. */
  spoiled?: Fault;

  constructor(root: SpanContext, toolbox: Toolbox) {
    this.root = root;
    this.toolbox = toolbox;
  }
}
