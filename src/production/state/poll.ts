// `passgate canary --state`: each reading takes what is new in the sources into the state, and answers from there.
import { resolve } from "node:path";
import type { Verdict } from "../../compare/verdict.js";
import { InputError } from "../../input/error.js";
import { canonicalJson } from "../../input/json.js";
import type { Run } from "../../runs/run.js";
import type { RunList } from "../../runs/run-list.js";
import { timeOf } from "../../trace/encodings.js";
import { expand, isRemote, isUrl } from "../../trace/read/sources.js";
import type { JudgeSample } from "../grade/judge.js";
import { readOutcomeFiles } from "../grade/outcomes.js";
import { withoutSecrets } from "../grade/settle.js";
import { collect } from "../read/collect.js";
import type { Collector } from "../read/collector.js";
import { fingerprint } from "../read/fingerprint.js";
import { collectGarbageAfter, expectShortWork } from "../read/heap.js";
import type { Source } from "../rollout/ask.js";
import type { Rollout } from "../rollout/select-runs.js";
import { type Unfinished, WHOLE } from "../rollout/unfinished.js";
import { namedAttributes, type TrafficSettings } from "../settings.js";
import type { Traffic } from "../traffic.js";
import { unreadFiles } from "../warnings/input.js";
import { digestOf } from "./frames.js";
import { judgeNew } from "./judged.js";
import { type Progress, planFor } from "./progress.js";
import { State } from "./state.js";
import { StoredRuns } from "./stored-runs.js";

/** A store is asked again for this long before its newest span, for the spans that were still on their way. */
const OVERLAP_MS = 15 * 60_000;
/** How long the other half of a LangSmith run is waited for. */
const HALF_MS = 60 * 60_000;

export class Poller implements Source {
  private constructor(
    private readonly state: State,
    private readonly stored: StoredRuns,
    private readonly given: readonly string[],
    private readonly settings: TrafficSettings,
    private readonly judge: JudgeSample | undefined,
  ) {}

  static async open(
    folder: string,
    sources: readonly string[],
    settings: TrafficSettings,
    judge?: JudgeSample,
  ): Promise<Poller> {
    const state = await State.open(folder, settings);
    // Only a first poll is likely to have much to read.
    if (state.progress) expectShortWork();
    try {
      return new Poller(state, new StoredRuns(folder, settings), sources, settings, judge);
    } catch (error) {
      await state.close();
      throw error;
    }
  }

  /** From when a store must be asked, given that it has been read up to `newest`. */
  private resumeAt(newest: number): number {
    const { index } = this.stored.log;
    let from = newest;
    // A run's own span begins first and comes last.
    for (let slot = 0; slot < index.slots.size; slot++) {
      const isOpen = (index.end[slot] as number) >= newest - OVERLAP_MS && index.shapeOf(slot).level !== WHOLE;
      if (isOpen) from = Math.min(from, index.start[slot] as number);
    }
    const outcomes = Object.values(this.settings.block.outcomes ?? {});
    const waits = outcomes.map(({ file, wait = 0 }) => (file ? 0 : wait));
    return Math.min(from, newest - Math.max(0, ...waits)) - OVERLAP_MS;
  }

  /** Rows with no id may be equal and yet be several runs, so each is dropped only as often as the state has it. */
  private dropKnownRuns({ recorded }: Collector, overlaps: boolean): void {
    if (recorded.length === 0) return;
    const held = this.stored.log.holdings.recorded;
    const isBare = ({ trace, time }: Run): boolean => (trace ?? time) === undefined;
    if (overlaps && recorded.some(isBare) && held.some(isBare)) {
      throw new InputError(
        "Some runs have neither a trace nor a time, so the state cannot tell whether it has them already. Give each run one of those, or only append to their files.",
      );
    }
    const counts = new Map<string, number>();
    const keyOf = (run: Run): string => canonicalJson(withoutSecrets(run, this.settings));
    for (const key of held.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
    for (const run of recorded.splice(0)) {
      const key = keyOf(run);
      const left = overlaps || run.trace !== undefined ? (counts.get(key) ?? 0) : 0;
      if (left > 0) counts.set(key, left - 1);
      else recorded.push(run);
    }
  }

  private async takeIn(sources: readonly string[], since: number | undefined) {
    const { state, stored, settings } = this;
    const before: Progress = state.progress ?? { files: [], past: [], stores: {} };
    const plan = planFor(sources, before);
    const attributes = namedAttributes(state.labels);
    const selection = { ...settings.selection, attributes };
    const queryOf = (source: string): string => digestOf(JSON.stringify([source, { ...selection, from: 0 }]));
    const covered = (source: string) => {
      const period = before.stores[queryOf(source)];
      return period && period.from <= (since ?? 0) ? period : undefined;
    };
    const ranges = plan.ranges.map((range) => {
      const period = covered(range.source);
      return period ? { ...range, from: Math.max(since ?? 0, this.resumeAt(period.to)) } : range;
    });
    const collected = await collect(ranges, { ...state.labels, selection }, settings.contents);
    const newest = collected.readings.reduce((last, one) => Math.max(last, one.newest), 0);
    const halves = [...collected.reader.pending.values()];
    const awaitsHalves = halves.some(({ start_time }) => timeOf(start_time) >= newest - HALF_MS);
    collected.reader.finish();
    this.dropKnownRuns(collected, plan.overlaps || before.again === true);

    const { tally, ...reached } = plan.after(collected.readings, stored.horizon);
    const stores = Object.fromEntries(Object.entries(before.stores).filter(([, { to }]) => to >= stored.horizon));
    for (const { range, tally, newest } of collected.readings) {
      if (!isRemote(range.source) || isUrl(range.source) || tally.gaps.length > 0 || newest < 0) continue;
      const { from = since ?? 0, to = 0 } = covered(range.source) ?? {};
      stores[queryOf(range.source)] = { from, to: Math.max(to, Math.min(newest, Date.now())) };
    }
    const { judged, warnings = [] } = this.judge ? await judgeNew(this.judge, collected, stored.log, settings) : {};
    const has = (id: string, digest: number): boolean =>
      stored.log.index.partsOf(fingerprint(id)).some((part) => part.digest === digest);
    // The halves are joined only within one reading, so the next begins where this one did.
    await state.commit(collected, { has, judged }, awaitsHalves ? { ...before, again: true } : { ...reached, stores });
    return { tally: tally(since), warnings, traces: collected.traces.size };
  }

  async traffic(rollout: Rollout, unfinished: Unfinished): Promise<Traffic<RunList>> {
    const { state, stored, settings } = this;
    const files = await readOutcomeFiles(settings);
    const { sources, unread } = expand(this.given, [...settings.ignored, resolve(state.folder)]);
    await stored.update(state.snapshot());
    const { tally, warnings, traces } = await this.takeIn(sources, rollout.since);
    collectGarbageAfter(traces);
    await stored.update(state.snapshot());
    const traffic = await stored.traffic(rollout, unfinished, { files, tally });
    return { ...traffic, warnings: [...unreadFiles(unread), ...traffic.warnings, ...warnings] };
  }

  review(verdict: Verdict, rollout: Rollout): Verdict {
    return this.stored.review(verdict, rollout);
  }

  close(): Promise<void> {
    return this.state.close();
  }
}
