// What the page hands to its script. Only types, since both sides import it.
import type { Side } from "../../runs/run.js";
import type { Mark } from "../document.js";

export type State = "passed" | "failed" | "crashed" | "fault" | "unknown";

/** What many runs have in common, stored once. */
export interface Shape {
  state: State;
  causes: string[];
  tools?: string[];
  error?: string;
}

export interface Cell {
  /** An index into `shapes`. */
  shape: number;
  trial?: number;
  steps?: number;
  cost?: number;
  latency?: number;
  trace?: string;
}

export interface LineSide {
  cells: Cell[];
  /** The index of the cell to open first. */
  chosen: number;
  passed: number;
  graded: number;
  runs: number;
}

/** A case, or a category of production runs. */
export interface Line extends Record<Side, LineSide> {
  name: string;
  category?: string;
  mark: Mark;
}

export interface TimedSpan {
  name: string;
  kind: "model" | "tool" | "other";
  depth: number;
  /** Seconds from the run's start. */
  start: number;
  length: number;
  /** Its place in the run's path of tool calls. */
  call?: number;
  note?: string;
  arguments?: string;
  result?: string;
  error?: string;
}

export interface Timeline {
  length: number;
  spans: TimedSpan[];
  omitted: number;
  input?: string;
  reply?: string;
  /** Checks that failed or could not be decided. */
  checks: { name: string; unknown: boolean; explanation?: string }[];
}

export interface GridData {
  names: Record<Side, string>;
  noun: "case" | "category";
  lines: Line[];
  shapes: Shape[];
  /** Each cause, in words. */
  causes: [string, string][];
  timelines: [string, Timeline][];
}
