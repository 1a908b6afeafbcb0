// The reading half of a state: it grades what the writer has acknowledged, and lets old runs expire.
import { existsSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Verdict, withWarnings } from "../../compare/verdict.js";
import { excerpt } from "../../input/plain.js";
import { startOf } from "../../runs/run.js";
import type { RunList } from "../../runs/run-list.js";
import { DEFAULT_RETENTION_MS } from "../../suite/canary.js";
import { readOutcomeFiles } from "../grade/outcomes.js";
import { collectGarbageAfter } from "../read/heap.js";
import { versionOf } from "../read/labels.js";
import type { Source } from "../rollout/ask.js";
import type { Rollout } from "../rollout/select-runs.js";
import type { Unfinished } from "../rollout/unfinished.js";
import type { TrafficSettings } from "../settings.js";
import type { Traffic } from "../traffic.js";
import { keptVersion, shownVersion } from "./batch.js";
import { digestOf, loadJson, partFile, saveJson } from "./frames.js";
import { GradedLog } from "./graded-log.js";
import type { Position } from "./log.js";
import { PART_OF_RETENTION } from "./state.js";
import { type Asked, storedTraffic } from "./stored-traffic.js";

export interface StoredVersion {
  version: string;
  runs: number;
  /** When its first and its last run began, in milliseconds. */
  first: number;
  last: number;
}

/** What is remembered of runs that have expired, or will. */
interface Memory {
  firstPart: number;
  /** For each version, when its last deleted run began. */
  expired: [version: string, last: number][];
  rollbacks: [rollout: string, verdict: Verdict][];
}

const MEMORY = "expired.json";
const MOST_REMEMBERED = { versions: 1000, rollbacks: 100 };
/** Stable's runs count from a little before the canary's first. */
const LEAD_MS = 10 * 60_000;
/** A trace may have spans in two parts. */
const LONGEST_RUN_MS = 60 * 60_000;

export class StoredRuns implements Source {
  log: GradedLog;
  private memory: Memory;
  private lastAnswered = 0;
  private readonly retention: number;

  constructor(
    private readonly folder: string,
    private readonly settings: TrafficSettings,
  ) {
    const memory = loadJson<Memory>(join(folder, MEMORY), ["firstPart", "expired", "rollbacks"]);
    this.memory = memory ?? { firstPart: 1, expired: [], rollbacks: [] };
    this.retention = settings.block.retention ?? DEFAULT_RETENTION_MS;
    this.log = new GradedLog(folder, settings, this.memory.firstPart);
  }

  /** Runs that began before this have expired. */
  get horizon(): number {
    return (this.log.holdings.clock(Date.now()) ?? 0) - this.retention;
  }

  /** Returns whether the disk had room. */
  private remember(changes: Partial<Memory>): boolean {
    try {
      saveJson(join(this.folder, MEMORY), { ...this.memory, ...changes });
    } catch {
      return false;
    }
    Object.assign(this.memory, changes);
    return true;
  }

  /** Grades what is new in the log up to `end`, and deletes the parts that have expired. */
  async update(end: Position): Promise<void> {
    await this.log.advance(end);
    const { horizon } = this;
    const margin = Math.min(LONGEST_RUN_MS, PART_OF_RETENTION * this.retention);
    let { firstPart } = this.memory;
    while (firstPart < end.part && (this.log.holdings.newest.get(firstPart) ?? 0) < horizon - margin) firstPart++;
    const isOver = firstPart > this.memory.firstPart;
    // This makes room on a full disk for the note that must come before the spans are deleted.
    if (isOver) rmSync(partFile(this.folder, this.memory.firstPart, "runs"), { force: true });
    if (isOver && !this.remember({ firstPart, expired: [...this.expired(horizon)].slice(-MOST_REMEMBERED.versions) }))
      return;
    // A kill may have come between the two steps.
    let part = firstPart;
    while (existsSync(partFile(this.folder, part - 1, "spans"))) part--;
    for (; part < firstPart; part++)
      for (const kind of ["runs", "spans"] as const) rmSync(partFile(this.folder, part, kind), { force: true });
    if (!isOver) return;
    this.log = new GradedLog(this.folder, this.settings, firstPart);
    await this.log.advance(end);
  }

  /** The versions of the runs that began in a period, under the names that are stored. */
  private served(from: number, until: number): Map<string, StoredVersion> {
    const { index, holdings } = this.log;
    const found = new Map<string, StoredVersion>();
    const isOutside = (start: number): boolean => start < from || start >= until;
    const count = (version: string | null | undefined, start: number): void => {
      if (!version || isOutside(start)) return;
      const own = found.get(version) ?? { version: shownVersion(version), runs: 0, first: start, last: start };
      if (own.runs++ === 0) found.set(version, own);
      if (start < own.first) own.first = start;
      if (start > own.last) own.last = start;
    };
    for (let slot = 0; slot < index.slots.size; slot++) {
      const start = Math.trunc(index.start[slot] as number);
      if (!isOutside(start) && index.shapeOf(slot).run) count(versionOf(index.shapeOf(slot), []), start);
    }
    for (const run of holdings.recorded) if (startOf(run) >= 0) count(run.version, startOf(run));
    return found;
  }

  private expired(horizon: number): Map<string, number> {
    const expired = new Map(this.memory.expired);
    for (const [version, { last }] of this.served(0, horizon))
      expired.set(version, Math.max(last, expired.get(version) ?? 0));
    return expired;
  }

  /** The versions that the state has runs of, the busiest first. */
  versions(): StoredVersion[] {
    return [...this.served(this.horizon, Number.POSITIVE_INFINITY).values()].sort((a, b) => b.runs - a.runs);
  }

  /** `read` is what a poll knows of its sources. Without one, an outcome's file may be absent, since rows can be posted. */
  async traffic(
    rollout: Rollout,
    unfinished: Unfinished,
    read?: Pick<Asked, "files" | "tally">,
  ): Promise<Traffic<RunList>> {
    const { files, tally } = read ?? {
      files: await readOutcomeFiles(this.settings, (file) => !existsSync(resolve(this.settings.folder, file))),
      tally: this.log.holdings.tally(rollout.since),
    };
    // The runs of the last question.
    collectGarbageAfter(this.lastAnswered);
    this.lastAnswered = this.log.index.slots.size;
    const versions = Object.values(rollout.versions);
    return storedTraffic(this.log, this.settings, { versions, horizon: this.horizon, files, tally, unfinished });
  }

  /** Once the first runs of a rollout have expired its early looks cannot be repeated, so a rollback is remembered. */
  review(verdict: Verdict, { versions, since = 0 }: Rollout): Verdict {
    const { horizon } = this;
    const expired = this.expired(horizon);
    const lastGone = (version: string): number => expired.get(keptVersion(version)) ?? Number.NEGATIVE_INFINITY;
    const canaryBegan = (): number =>
      this.served(Math.max(since, horizon), Number.POSITIVE_INFINITY).get(keptVersion(versions.candidate))?.first ??
      Infinity;
    const lost =
      lastGone(versions.candidate) >= since ||
      (lastGone(versions.baseline) >= since && lastGone(versions.baseline) >= canaryBegan() - LEAD_MS);
    const key = digestOf(JSON.stringify([versions.baseline, versions.candidate, since]));
    const others = this.memory.rollbacks.filter(([rollout]) => rollout !== key);
    const earlier = this.memory.rollbacks.find(([rollout]) => rollout === key)?.[1];
    const rolledBack = verdict.status === "regression";
    if (rolledBack && !earlier)
      this.remember({ rollbacks: [...others.slice(1 - MOST_REMEMBERED.rollbacks), [key, verdict]] });
    else if (earlier && !rolledBack && !lost) this.remember({ rollbacks: others });
    if (!lost) return verdict;
    const gone = `The first runs of this rollout are older than canary.retention, and have expired.`;
    if (earlier && !rolledBack) {
      const message = `${gone} This is the verdict that rolled ${excerpt(versions.candidate, 80)} back while they were there. To try that version again, give a later --since (to serve: since).`;
      return withWarnings(earlier, [{ code: "rollback-stands", message }]);
    }
    const message = `${gone} The looks have moved, so the guarantee on false rollbacks no longer holds. Raise canary.retention, or give a later --since (to serve: since).`;
    return withWarnings(verdict, [{ code: "runs-expired", message }]);
  }
}
