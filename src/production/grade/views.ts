// Production runs are many, and mostly alike. Views share what is alike, which saves memory and lets the comparator
// and the report visit it once.
import { isoTime } from "../../input/time.js";
import { gradeRun } from "../../runs/grade.js";
import { type Run, RunView } from "../../runs/run.js";

type Shared = Pick<Run, "checks" | "advice" | "error" | "category" | "weight" | "version" | "passed">;

export interface Grade extends Shared {
  hasPassed: boolean | undefined;
  /** The start of a run's line of JSON. */
  opening: string;
}

export function gradeOf({ checks, advice, error, category, weight, version, passed }: Run): Grade {
  const shared = { checks, advice, error, category, weight, version, passed };
  return { ...shared, hasPassed: gradeRun(shared), opening: JSON.stringify({ format: 1, ...shared }).slice(0, -1) };
}

/** A longer path is seldom taken twice. */
const LONGEST_SHARED_PATH = 4;
const toolLists = new WeakMap<string[], string>();
const member = (key: string, value: number | undefined): string => (Number.isFinite(value) ? key + value : "");

export abstract class GradedView<Own extends Grade = Grade> extends RunView implements Run {
  abstract readonly scores: Run["scores"];
  abstract readonly tools: Run["tools"];
  abstract readonly cost: Run["cost"];
  abstract readonly steps: Run["steps"];
  abstract readonly inputTokens: Run["inputTokens"];
  abstract readonly outputTokens: Run["outputTokens"];
  abstract readonly latency: Run["latency"];
  abstract readonly trace: Run["trace"];
  abstract readonly unit: Run["unit"];

  // Only declared, since a state makes millions of views, and a field that is defined first is written twice.
  declare readonly grade: Own;

  constructor(grade: Own) {
    super();
    this.grade = grade;
  }
  get format(): 1 {
    return 1;
  }
  get checks() {
    return this.grade.checks;
  }
  get advice() {
    return this.grade.advice;
  }
  get error() {
    return this.grade.error;
  }
  get category() {
    return this.grade.category;
  }
  get weight() {
    return this.grade.weight;
  }
  get version() {
    return this.grade.version;
  }
  get passed() {
    return this.grade.passed;
  }
  get time() {
    return isoTime(this.start);
  }

  /** The JSON of `trace` and of `unit`. */
  protected idAsJson(which: "trace" | "unit"): string {
    return JSON.stringify(this[which] ?? null);
  }

  /** Written by hand, since what views share is then written once: `JSON.stringify` takes twice as long. */
  toLine(): string {
    const { tools, scores } = this;
    const unit = this.idAsJson("unit");
    if (tools && !toolLists.has(tools)) toolLists.set(tools, `,"tools":${JSON.stringify(tools)}`);
    return (
      this.grade.opening +
      (scores ? `,"scores":${JSON.stringify(scores)}` : "") +
      member(',"cost":', this.cost) +
      member(',"steps":', this.steps) +
      (tools ? toolLists.get(tools) : "") +
      member(',"inputTokens":', this.inputTokens) +
      member(',"outputTokens":', this.outputTokens) +
      member(',"latency":', this.latency) +
      (unit === "null" ? "" : `,"unit":${unit}`) +
      `,"time":"${this.time}","trace":${this.idAsJson("trace")}}\n`
    );
  }
}

class ReadRun extends GradedView {
  readonly scores;
  readonly cost;
  readonly steps;
  readonly inputTokens;
  readonly outputTokens;
  readonly latency;
  readonly trace;
  readonly unit;

  constructor(
    grade: Grade,
    run: Run,
    readonly tools: Run["tools"],
    readonly start: number,
    readonly unitNumber: number | undefined,
  ) {
    super(grade);
    this.scores = run.scores;
    this.cost = run.cost;
    this.steps = run.steps;
    this.inputTokens = run.inputTokens;
    this.outputTokens = run.outputTokens;
    this.latency = run.latency;
    this.trace = run.trace;
    this.unit = run.unit;
  }

  isIn(traces: ReadonlyMap<string, unknown>): boolean {
    return traces.has(this.trace ?? "");
  }
}

/** A value for each sequence of keys. */
class Trie<Value> {
  value: Value | undefined;
  private children: Map<unknown, Trie<Value>> | undefined;
  /** Most nodes have one child, which then needs no look-up. */
  private first: { key: unknown; child: Trie<Value> } | undefined;

  at(key: unknown): Trie<Value> {
    this.first ??= { key, child: new Trie() };
    if (this.first.key === key) return this.first.child;
    this.children ??= new Map();
    return this.children.get(key) ?? (this.children.set(key, new Trie()).get(key) as Trie<Value>);
  }
}

/** Makes views of the runs of one reading, which have no advice until a judge has seen them. */
export function viewer(): (run: Run, start: number) => Run {
  const [grades, paths] = [new Trie<Grade>(), new Trie<string[]>()];
  const units = new Map<string, number>();
  return (run, start) => {
    const { checks, tools, unit } = run;
    let grade = grades.at(run.version).at(run.category).at(run.weight).at(run.passed).at(!run.scores);
    for (const name in checks) grade = grade.at(name).at(checks[name]);
    if (run.error) grade = grade.at(undefined).at(run.error.message);
    grade.value ??= gradeOf(run);
    let path = paths;
    if (tools && tools.length <= LONGEST_SHARED_PATH) for (const tool of tools) path = path.at(tool);
    if (path !== paths) path.value ??= tools;
    const number = unit === undefined ? undefined : (units.get(unit) ?? units.set(unit, units.size).size - 1);
    return new ReadRun(grade.value, run, path.value ?? tools, Math.trunc(start), number);
  };
}
