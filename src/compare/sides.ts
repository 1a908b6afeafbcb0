import type { Run, Side } from "../runs/run.js";

export type Runs = Record<Side, readonly Run[]>;

export function bySide<T>(value: (side: Side) => T): Record<Side, T> {
  return { baseline: value("baseline"), candidate: value("candidate") };
}
