// Arranges the runs as a grid of cases by trials, and picks the pair of runs that best shows each case.
import { isDeepStrictEqual } from "node:util";
import type { Verdict } from "../../compare/verdict.js";
import { excerpt } from "../../input/plain.js";
import { bySide, isFault, type Run, RunView, SIDES, type Side, startOf } from "../../runs/run.js";
import { eachAlike, type RunList, type RunLists, ViewList } from "../../runs/run-list.js";
import { type Mark, markOf, unformatted } from "../document.js";
import { isCheck, sideNames, towardsWorse } from "../metrics.js";
import { mostUrgentFirst } from "../tables.js";
import { causeInWords } from "./causes.js";
import type { Cell, GridData, Line, LineSide, Shape } from "./grid-data.js";
import { causesOf, groupRuns, stateOf } from "./grouping.js";
import { LONGEST_PATH, readTimelines, type TracesFile } from "./timelines.js";
import { type Flagged, flaggedFigures, isRate, worseningOf } from "./worsening.js";

const MOST_CELLS = 48;
const ENOUGH_TRACES = 600;

/** The run with the median number of steps among those that fit best. */
function typical(runs: readonly Run[], fit: (run: Run) => number): Run | undefined {
  const fits = runs.map(fit);
  const best = fits.reduce((most, one) => Math.max(most, one), -Infinity);
  const fitting = runs.filter((_, i) => fits[i] === best).sort((a, b) => (a.steps ?? 0) - (b.steps ?? 0));
  return fitting[fitting.length >> 1];
}

/** Evenly spaced runs, with an example of each cause and those that `isSpecial` among them. */
function thinned(runs: RunList, isSpecial: (run: Run) => boolean): Run[] {
  if (runs.length <= MOST_CELLS) return [...runs];
  const examples = new Map<string, number>();
  const special: number[] = [];
  const alike = runs instanceof ViewList ? runs.alike : undefined;
  let grades = 0;
  for (let index = 0; index < runs.length; index++) {
    const run = runs.at(index) as Run;
    const prefer = isSpecial(run);
    if (prefer) special.push(index);
    // Views of one grade have the same causes.
    if (!alike || alike[grades]?.row === index) grades++;
    else if (!prefer) continue;
    for (const cause of causesOf(run)) if (prefer || !examples.has(cause)) examples.set(cause, index);
  }
  const kept = new Set([...new Set([...examples.values(), ...special])].slice(0, MOST_CELLS / 2));
  const room = MOST_CELLS - kept.size;
  for (let i = 0; i < room; i++) kept.add(Math.floor((i * runs.length) / room));
  return [...kept].sort((a, b) => a - b).flatMap((index) => runs.at(index) ?? []);
}

class Shapes {
  readonly all: Shape[] = [];
  readonly #indices = new Map<string, number>();

  indexOf(run: Run): number {
    const [state, causes, tools] = [stateOf(run), causesOf(run), run.tools?.slice(0, LONGEST_PATH)];
    const key = JSON.stringify([state, causes, tools, run.error?.message]);
    let index = this.#indices.get(key);
    if (index === undefined) {
      const error = run.error && excerpt(run.error.message, 600);
      index = this.all.push({ state, causes, tools: tools?.map((tool) => excerpt(tool)), error }) - 1;
      this.#indices.set(key, index);
    }
    return index;
  }
}

interface Drawing {
  shapes: Shapes;
  /** Each cell with its run, whose trace id it still lacks. */
  drawn: [Cell, Run][];
}

/** `isWanted` runs are always among those drawn, and win where several fit equally. */
function lineSide(
  runs: RunList,
  { shapes, drawn }: Drawing,
  fit: (run: Run) => number,
  isWanted: (run: Run) => boolean,
): LineSide {
  const shown = thinned(runs, isWanted).sort((a, b) => (a.trial ?? 0) - (b.trial ?? 0));
  const chosen = typical(shown, (run) => fit(run) + (isWanted(run) ? 0.5 : 0));
  const cell = (run: Run): Cell => {
    const { trial, steps, cost, latency } = run;
    const scores =
      run.scores &&
      Object.entries(run.scores).flatMap<[string, number]>(([name, score]) =>
        score === null ? [] : [[excerpt(name, 40), score]],
      );
    const time = trial === undefined ? run.time : undefined;
    const own = { shape: shapes.indexOf(run), trial, steps, cost, latency, trace: undefined, time, scores };
    drawn.push([own, run]);
    return own;
  };
  const counts = { passed: 0, failed: 0, crashed: 0, fault: 0, unknown: 0 };
  eachAlike(runs, (run, count) => {
    counts[stateOf(run)] += count;
  });
  return {
    cells: shown.map(cell),
    chosen: chosen ? shown.indexOf(chosen) : 0,
    passed: counts.passed,
    graded: counts.passed + counts.failed + counts.crashed,
    runs: runs.length,
  };
}

/** The run that shows a worse amount or score best. A rate has no such run: it passed or it did not. */
function worstRun(runs: RunList, lead: Flagged | undefined): Run | undefined {
  if (!lead || isRate(lead)) return undefined;
  const badness = (run: Run): number =>
    isFault(run) ? Number.NaN : towardsWorse(lead.rows[0]) * (lead.read(run) ?? Number.NaN);
  return [...runs].filter((run) => !Number.isNaN(badness(run))).sort((a, b) => badness(b) - badness(a))[0];
}

function drop({ baseline, candidate }: Line): number {
  return baseline.passed / baseline.graded - candidate.passed / candidate.graded || 0;
}

/** Every line's pair, and then all other runs if they are few, or else those that did not pass. */
function wantedTraces(lines: Line[], shapes: Shape[]): Set<string> {
  const sides = lines.flatMap((line) => SIDES.map((side) => line[side]));
  const cells = sides.flatMap((side) => side.cells);
  const others = cells.length <= ENOUGH_TRACES ? cells : cells.filter(({ shape }) => shapes[shape]?.state !== "passed");
  const wanted = [...sides.map((side) => side.cells[side.chosen]), ...others.slice(0, ENOUGH_TRACES)];
  return new Set(wanted.flatMap((cell) => cell?.trace ?? []));
}

export async function gridData(verdict: Verdict, runs: RunLists, tracesFile: TracesFile): Promise<GridData> {
  const noun = runs.candidate.some((run) => run.case !== undefined) && verdict.mode !== "canary" ? "case" : "category";
  const marks = new Map<string | undefined, Mark>();
  for (const row of mostUrgentFirst(verdict.rows.filter(({ scope }) => scope === noun)).reverse()) {
    marks.set(row.name, markOf(row));
  }
  const blocking = new Set(
    verdict.rows.filter((row) => isCheck(row) && row.status === "regression").map((row) => row.metric),
  );
  const fits: Record<Side, (run: Run) => number> = {
    baseline: (run) => ({ passed: 3, unknown: 2, failed: 2, crashed: 1, fault: 0 })[stateOf(run)],
    candidate: (run) =>
      causesOf(run).some((cause) => blocking.has(cause))
        ? 4
        : { failed: 3, crashed: 3, passed: 2, unknown: 1, fault: 0 }[stateOf(run)],
  };
  // A canary keeps only a small sample of its traces, so the grid is built around those.
  const sample = verdict.mode === "canary" ? await readTimelines(tracesFile) : undefined;
  const isSampled = (run: Run): boolean =>
    !!sample && (run instanceof RunView ? run.isIn(sample) : sample.has(run.trace ?? ""));
  const shapes = new Shapes();
  const drawn: Drawing["drawn"] = [];
  const figures = flaggedFigures(verdict);
  const ranked = Array.from(
    groupRuns(runs, (run) => run[noun]),
    ([id, sides]) => {
      const category = noun === "case" ? (sides.candidate.at(0) ?? sides.baseline.at(0))?.category : undefined;
      const { sizes, lead, notes } = worseningOf(figures, sides, { category, [noun]: id });
      // The comment quotes an example's paths, so its link should open runs that took them.
      const example = verdict.examples?.find((one) => one.case === id);
      const worst = sample || example ? undefined : worstRun(sides.candidate, lead);
      const isWanted = (side: Side, run: Run): boolean =>
        example ? isDeepStrictEqual(run.tools, example[side]) : run === worst || isSampled(run);
      const fit = (side: Side, run: Run): number => (run === worst ? Infinity : fits[side](run));
      const name = (id && excerpt(id)) || `(no ${noun})`;
      const line: Line = {
        name,
        ...(id && id !== name && { id }),
        category: category && excerpt(category),
        mark: marks.get(id) ?? "unchanged",
        ...(lead && { worse: true }),
        ...(notes.length > 0 && { notes }),
        ...bySide((side) =>
          lineSide(
            sides[side],
            { shapes, drawn },
            (run) => fit(side, run),
            (run) => isWanted(side, run),
          ),
        ),
      };
      // A case that only looks suspicious must not stand above those that explain a block.
      return {
        line,
        lead,
        rank: [Number(line.mark === "regression"), ...sizes, Number(line.mark === "suspicious"), drop(line)],
      };
    },
  );
  // In order of time, since a state has the ids on disk in that order.
  if (sample) drawn.sort(([, a], [, b]) => startOf(a) - startOf(b));
  for (const [cell, run] of drawn) cell.trace = run.trace;
  ranked.sort((a, b) => b.rank.map((size, i) => size - (a.rank[i] ?? 0)).find(Boolean) ?? 0);
  const lines = ranked.map(({ line }) => line);

  const causes = new Set(shapes.all.flatMap((shape) => shape.causes));
  return {
    names: sideNames(verdict),
    noun,
    leads: figures.filter((one) => ranked.some(({ lead }) => lead === one)).map(({ title }) => title),
    lines,
    shapes: shapes.all,
    causes: Array.from(causes, (cause) => [cause, unformatted(causeInWords(cause))]),
    timelines: [...(sample ?? (await readTimelines(tracesFile, wantedTraces(lines, shapes.all))))],
  };
}
