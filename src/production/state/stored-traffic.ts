// The runs of a state as `Traffic`: the same runs and warnings as one reading of all that it was given.
import { firstPlaces } from "../../input/numbering.js";
import { type Run, startOf } from "../../runs/run.js";
import { type RunList, ViewList, type ViewSource } from "../../runs/run-list.js";
import { scratch } from "../../stats/sample.js";
import type { Tally } from "../../trace/read/tally.js";
import type { OutcomeFile } from "../grade/outcomes.js";
import { type OutcomeRows, settlerFor } from "../grade/settle.js";
import { type Grade, GradedView, gradeOf } from "../grade/views.js";
import { Census } from "../read/census.js";
import { fingerprint } from "../read/fingerprint.js";
import { versionOf } from "../read/labels.js";
import type { Unfinished } from "../rollout/unfinished.js";
import type { TrafficSettings } from "../settings.js";
import { notYetSeen, sortByStart, type Traffic } from "../traffic.js";
import { inputWarnings } from "../warnings/input.js";
import { outcomeWarnings } from "../warnings/outcomes.js";
import { conversationKey, keptVersion, shownVersion } from "./batch.js";
import type { GradedLog } from "./graded-log.js";
import { Values } from "./holdings.js";
import type { Shape } from "./run-index.js";

/** What the runs of one shape share once their outcomes stand alike. `scores` are the judge's. */
interface StoredGrade extends Grade, Pick<Run, "scores"> {
  log: GradedLog;
  unitNumbers: Int32Array;
}

const known = (value: number | undefined): number | undefined => (Number.isNaN(value) ? undefined : value);

const counted = (value = -1): number | undefined => (value < 0 ? undefined : value);

const marksOf = new WeakMap<object, Uint8Array>();

/** For each slot, whether its trace is among these. */
function mark(traces: ReadonlyMap<string, unknown>, { index: { slots } }: GradedLog): Uint8Array {
  const marks = new Uint8Array(slots.size);
  for (const id of traces.keys()) {
    const slot = slots.find(fingerprint(id));
    if (slot >= 0) marks[slot] = 1;
  }
  marksOf.set(traces, marks);
  return marks;
}

/** It holds until the log is next advanced. */
class StoredRun extends GradedView<StoredGrade> {
  declare readonly slot: number;

  constructor(grade: StoredGrade, slot: number) {
    super(grade);
    this.slot = slot;
  }
  get scores() {
    const { log, scores: judged } = this.grade;
    const own = log.index.shared[log.index.scores[this.slot] as number] as Run["scores"];
    return judged ? { ...own, ...judged } : own;
  }
  get tools() {
    const { index } = this.grade.log;
    return index.shared[index.tools[this.slot] as number] as Run["tools"];
  }
  get cost() {
    return known(this.grade.log.index.cost[this.slot]);
  }
  get steps() {
    return counted(this.grade.log.index.steps[this.slot]);
  }
  get inputTokens() {
    return counted(this.grade.log.index.inputTokens[this.slot]);
  }
  get outputTokens() {
    return counted(this.grade.log.index.outputTokens[this.slot]);
  }
  get latency() {
    const { start, end } = this.grade.log.index;
    return Math.round(1000 * ((end[this.slot] as number) - (start[this.slot] as number))) / 1e6;
  }
  get start() {
    return Math.trunc(this.grade.log.index.start[this.slot] as number);
  }
  get trace() {
    return this.grade.log.idOf(this.slot, 0);
  }
  get unit() {
    return this.grade.log.idOf(this.slot, 1);
  }
  get unitNumber() {
    return counted(this.grade.unitNumbers[this.slot]);
  }
  get ending() {
    const { index } = this.grade.log;
    return { level: index.shapeOf(this.slot).level ?? 0, end: index.end[this.slot] as number };
  }

  protected override idAsJson(which: "trace" | "unit"): string {
    return this.grade.log.idAsJson(this.slot, which === "trace" ? 0 : 1);
  }

  isIn(traces: ReadonlyMap<string, unknown>): boolean {
    return (marksOf.get(traces) ?? mark(traces, this.grade.log))[this.slot] === 1;
  }
}

/** The first kinds are the plain runs. A function of its own, so that the list holds on to nothing else. */
const sourceOf = (grades: readonly StoredGrade[], plain: readonly Run[]): ViewSource => ({
  kindCount: grades.length,
  runOf: (slot, kind) =>
    kind < plain.length ? (plain[kind] as Run) : new StoredRun(grades[kind] as StoredGrade, slot),
});

/** By outcome, the rows that were posted, and else those of its file. */
function rowsOf({ holdings }: GradedLog, files: ReadonlyMap<string, OutcomeFile>): Map<string, OutcomeRows<number>> {
  const rows = new Map<string, OutcomeRows<number>>();
  for (const name of new Set([...files.keys(), ...holdings.posted.keys()])) {
    const [file, posted] = [files.get(name), holdings.posted.get(name)];
    const either = (of: "trace" | "conversation", keyOf: (id: string) => number) => {
      const filed = new Values();
      for (const [id, good] of file?.[of] ?? []) filed.set(keyOf(id), good);
      return { get: (key: number) => posted?.[of].get(key) ?? filed.get(key) };
    };
    const broken = file?.broken ?? false;
    rows.set(name, {
      trace: either("trace", fingerprint),
      conversation: either("conversation", conversationKey),
      broken,
    });
  }
  return rows;
}

/** The name of the version that served a shape's traces, or null if both of these did. */
function versionNamer(versions: readonly string[]): (shape: Shape) => string | null | undefined {
  const kept = versions.map(keptVersion);
  return (shape) => {
    const version = versionOf(shape, kept);
    return version && (versions[kept.indexOf(version)] ?? shownVersion(version));
  };
}

export interface Asked {
  versions: readonly string[];
  /** Runs that began before this have expired. */
  horizon: number;
  files: Map<string, OutcomeFile>;
  tally: Tally;
  unfinished: Unfinished;
}

export function storedTraffic(log: GradedLog, settings: TrafficSettings, asked: Asked): Traffic<RunList> {
  const { versions, horizon, files, tally, unfinished } = asked;
  const { index, holdings } = log;
  const { size, keys } = index.slots;
  const isKept = (slot: number): boolean => !((index.start[slot] as number) < horizon);
  const nameOf = versionNamer(versions);
  const shapes = new Map<number, Shape>();
  const inUse = new Uint8Array(index.shared.length);
  for (let slot = 0; slot < size; slot++) if (isKept(slot)) inUse[index.shape[slot] as number] = 1;
  for (const [place, used] of inUse.entries()) if (used) shapes.set(place, index.shared[place] as Shape);
  const { outcomeCode, settle, regrade, joined } = settlerFor(
    shapes.values(),
    settings,
    rowsOf(log, files),
    Date.now(),
  );

  const hasSpans = (id: string): boolean => index.slots.find(fingerprint(id)) >= 0;
  const recorded = structuredClone(holdings.recorded.filter((run) => !(startOf(run) < horizon)));
  const plain = notYetSeen(recorded, hasSpans).map((run) =>
    regrade(run, outcomeCode(startOf(run), fingerprint(run.trace ?? ""), fingerprint(run.unit ?? ""))),
  );
  const census = new Census(tally, holdings.found, recorded, joined);

  const unitNumbers = firstPlaces(index.unit, size);
  const byShape: { version: string | null | undefined; kindOf: Map<number, number> }[] = [];
  for (const [place, shape] of shapes) byShape[place] = { version: nameOf(shape), kindOf: new Map() };
  function settled({ run: own, judged }: Shape, version: string | undefined, code: number): StoredGrade {
    const run: Run = { ...own, checks: { ...own?.checks }, version };
    settle(run, code);
    const checks = { ...run.checks, ...judged?.checks };
    const advice = judged?.advice ? { ...run.advice, ...judged.advice } : run.advice;
    return { ...gradeOf({ ...run, checks, advice }), log, unitNumbers, scores: judged?.scores };
  }
  // A run's number is its slot, or for a plain run its place after the slots.
  const [numbers, kinds] = [new Int32Array(size + plain.length), new Int32Array(size + plain.length)];
  let filled = 0;
  for (; filled < plain.length; filled++) [numbers[filled], kinds[size + filled]] = [size + filled, filled];
  const grades = new Array<StoredGrade>(plain.length);
  const failedEarly: Run[] = [];
  for (let slot = 0; slot < size; slot++) {
    if (!isKept(slot)) continue;
    const shape = index.shapeOf(slot);
    const start = index.start[slot] as number;
    const { version, kindOf } = byShape[index.shape[slot] as number] as (typeof byShape)[number];
    census.count(shape, shape.hasUnit, version);
    if (shape.failed && version) failedEarly.push({ version, time: new Date(start).toISOString() });
    if (!shape.run) continue;
    const code = outcomeCode(start, keys[slot] as number, index.conversationOf(slot));
    const key = 2 * code + Number(index.scores[slot] !== 0);
    let kind = kindOf.get(key);
    if (kind === undefined) {
      kind = grades.push(settled(shape, version ?? undefined, code)) - 1;
      kindOf.set(key, kind);
    }
    kinds[slot] = kind;
    numbers[filled++] = slot;
    unfinished.count(version ?? undefined, shape.level ?? 0, index.end[slot] as number);
  }
  unfinished.endingOf = (run) => (run instanceof StoredRun ? run.ending : undefined);
  const starts = scratch(size + plain.length);
  starts.set(index.start.subarray(0, size));
  for (const [at, run] of plain.entries()) starts[size + at] = startOf(run) || 0;
  const idOf = (number: number) => (number < size ? log.idOf(number, 0) : plain[number - size]?.trace);
  const sorted = sortByStart(numbers.subarray(0, filled), starts, idOf);
  const source = sourceOf(grades, plain);
  const runs =
    filled > plain.length ? ViewList.of(source, sorted, kinds) : Array.from(sorted, (at) => plain[at - size] as Run);
  return {
    runs,
    warnings: [...inputWarnings(census, settings, runs), ...outcomeWarnings(census, settings, files, runs)],
    failedEarly,
    found: holdings.found,
    tally,
    reassemble: (traceId) => (traceId === undefined ? undefined : log.reassemble(traceId)),
  };
}
