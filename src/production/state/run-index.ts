// The grade of every trace in the log, in columns: about 80 bytes for each, out of the garbage collector's sight.
import { enlarged, Numbering } from "../../input/numbering.js";
import type { Run } from "../../runs/run.js";
import type { Labels, RankedVersions } from "../read/labels.js";
import type { Judged } from "./batch.js";
import { joinBody, splitBody } from "./frames.js";

/** What many traces have in common. */
export interface Shape extends RankedVersions, Pick<Labels, "category" | "outcomes" | "triggers"> {
  hasUnit: boolean;
  /** Absent for a trace that is not an agent's. */
  run?: Pick<Run, "checks" | "advice" | "error" | "category" | "weight">;
  judged?: Judged | undefined;
  /** See `completeness`. */
  level?: number;
  /** It ended in an error before it reached the agent. */
  failed?: boolean;
  /** Where no attribute gives a category: that of its own request, or null if that was not recorded. */
  guess?: string | null | undefined;
}

/** A trace's row. Ids are fingerprints, and NaN is unknown. */
export interface Entry extends Record<(typeof NUMBERS)[number], number>, Pick<Run, (typeof COUNTS)[number]> {
  key: number;
  conversation: number;
  /** Of the spans that its group added. */
  digest: number;
  shape: Shape;
  tools: Run["tools"];
  scores: Run["scores"];
}

const NUMBERS = ["start", "end", "cost", "unit"] as const;
const COUNTS = ["steps", "inputTokens", "outputTokens"] as const;
const SHARED = ["shape", "tools", "scores"] as const;
const LARGEST_COUNT = 2 ** 31 - 1;
const WIDTH = { numbers: 2 + NUMBERS.length, integers: 1 + COUNTS.length + SHARED.length };
const NONE = -1;

interface Header<About> {
  about: About;
  count: number;
  /** The JSON of each shape, list of tools and set of scores. */
  shared: string[];
}

/** Some rows as they are stored. */
export function encoded(about: unknown, entries: readonly Entry[]): Buffer {
  const numbers = new Float64Array(entries.length * WIDTH.numbers);
  const integers = new Int32Array(entries.length * WIDTH.integers);
  const shared = new Map<string, number>();
  const placeOf = (value: unknown): number => {
    if (value === undefined) return NONE;
    const text = JSON.stringify(value);
    if (!shared.has(text)) shared.set(text, shared.size);
    return shared.get(text) as number;
  };
  let [n, i] = [0, 0];
  for (const entry of entries) {
    numbers[n++] = entry.key;
    for (const name of NUMBERS) numbers[n++] = entry[name];
    numbers[n++] = entry.conversation;
    integers[i++] = entry.digest;
    for (const name of COUNTS) integers[i++] = Math.min(entry[name] ?? NONE, LARGEST_COUNT);
    for (const name of SHARED) integers[i++] = placeOf(entry[name]);
  }
  return joinBody({ about, count: entries.length, shared: [...shared.keys()] }, [numbers, integers]);
}

export const decoded = <About>(payload: Buffer) => splitBody<Header<About>>(payload);

/** Copies the value at `at` of each row into the row's slot of a column. */
function spread<Values extends Float64Array | Int32Array>(rows: Values, at: number, slots: Int32Array, column: Values) {
  const width = rows.length / slots.length;
  for (let row = 0; row < slots.length; row++) column[slots[row] as number] = rows[row * width + at] as number;
}

/** `spread`, through `places`. The slots from `known` on are new, and one that stays 0 takes no memory. */
function spreadPlaces(
  rows: Int32Array,
  at: number,
  slots: Int32Array,
  column: Int32Array,
  { places, known }: { places: number[]; known: number },
): void {
  for (let row = 0; row < slots.length; row++) {
    const stored = rows[row * WIDTH.integers + at] as number;
    const place = stored === NONE ? 0 : (places[stored] as number);
    if (place !== 0 || (slots[row] as number) < known) column[slots[row] as number] = place;
  }
}

/** Each trace has a slot, which a later grade overwrites. A group is a stretch of the log that was graded together. */
export class RunIndex {
  readonly slots = new Numbering();
  start = new Float64Array();
  end = new Float64Array();
  cost = new Float64Array();
  unit = new Float64Array();
  /** Left at 0, which takes no memory, where it is the unit. */
  private conversation = new Float64Array();
  /** -1 is unknown. */
  steps = new Int32Array();
  inputTokens = new Int32Array();
  outputTokens = new Int32Array();
  /** Places in `shared`. */
  shape = new Int32Array();
  tools = new Int32Array();
  scores = new Int32Array();
  /** The group that graded it last, its row there, and that row's digest. */
  group = new Int32Array();
  row = new Int32Array();
  private digest = new Int32Array();
  /** For a trace that earlier groups have spans of, a place in `links`: a group, its digest, and the next such place. */
  private earlier = new Int32Array();
  private links = new Int32Array(3);
  private linked = 3;
  readonly shared: unknown[] = [undefined];
  private readonly places = new Map<string, number>();

  makeRoom(slots: number): void {
    if (slots <= this.start.length) return;
    this.slots.makeRoom(slots);
    for (const name of NUMBERS) this[name] = enlarged(this[name], slots);
    for (const name of ["group", "row", ...COUNTS, ...SHARED] as const) this[name] = enlarged(this[name], slots);
    this.conversation = enlarged(this.conversation, slots);
    this.digest = enlarged(this.digest, slots);
    this.earlier = enlarged(this.earlier, slots);
  }

  private placeOf(text: string): number {
    if (!this.places.has(text)) this.places.set(text, this.shared.push(JSON.parse(text)) - 1);
    return this.places.get(text) as number;
  }

  /** Takes in a group's rows. Groups come in order, and the last may come again with more. */
  add(group: number, [{ count, shared }, body]: ReturnType<typeof decoded>): void {
    const numbers = new Float64Array(body, 0, count * WIDTH.numbers);
    const integers = new Int32Array(body, numbers.byteLength);
    const places = shared.map((text) => this.placeOf(text));
    this.makeRoom(this.slots.size + count);
    // One column at a time, in small functions, which a short-lived process has compiled soon enough to gain by it.
    const known = this.slots.size;
    const slots = this.slotsFor(group, numbers);
    for (const [at, name] of NUMBERS.entries()) spread(numbers, 1 + at, slots, this[name]);
    for (const [at, column] of [this.digest, ...COUNTS.map((name) => this[name])].entries())
      spread(integers, at, slots, column);
    for (const [at, name] of SHARED.entries())
      spreadPlaces(integers, 1 + COUNTS.length + at, slots, this[name], { places, known });
    this.spreadConversations(numbers, slots, known);
  }

  /** Gives each row the slot of its trace. */
  private slotsFor(group: number, numbers: Float64Array): Int32Array {
    const slots = new Int32Array(numbers.length / WIDTH.numbers);
    const known = this.slots.size;
    for (let row = 0; row < slots.length; row++) {
      const slot = this.slots.add(numbers[row * WIDTH.numbers] as number);
      if (slot < known && this.group[slot] !== group) this.link(slot);
      this.group[slot] = group;
      this.row[slot] = row;
      slots[row] = slot;
    }
    return slots;
  }

  private spreadConversations(numbers: Float64Array, slots: Int32Array, known: number): void {
    for (let row = 0; row < slots.length; row++) {
      const slot = slots[row] as number;
      const conversation = numbers[(row + 1) * WIDTH.numbers - 1] as number;
      if (slot < known || !Object.is(conversation, this.unit[slot])) this.conversation[slot] = conversation;
    }
  }

  /** Remembers the group that has graded a trace until now. */
  private link(slot: number): void {
    this.links = enlarged(this.links, this.linked + 3);
    this.links.set([this.group[slot], this.digest[slot], this.earlier[slot]] as number[], this.linked);
    this.earlier[slot] = this.linked;
    this.linked += 3;
  }

  conversationOf(slot: number): number {
    return this.conversation[slot] || (this.conversation[slot] === 0 ? (this.unit[slot] as number) : Number.NaN);
  }

  shapeOf(slot: number): Shape {
    return this.shared[this.shape[slot] as number] as Shape;
  }

  /** The groups that hold spans of the trace, the latest first. */
  partsOf(key: number): { group: number; digest: number }[] {
    const slot = this.slots.find(key);
    if (slot < 0) return [];
    const parts = [{ group: this.group[slot] as number, digest: this.digest[slot] as number }];
    for (let at = this.earlier[slot] as number; at > 0; at = this.links[at + 2] as number)
      parts.push({ group: this.links[at] as number, digest: this.links[at + 1] as number });
    return parts;
  }
}

/** Two lines for each row in turn: the JSON of the trace's id, and of the unit. Most are never read. */
export class Ids {
  /** Where each line begins, as far as they have been looked for. */
  private readonly starts = [0];

  constructor(private readonly text: string) {}

  private startOf(line: number): number {
    const { text, starts } = this;
    for (let at = starts[starts.length - 1] as number; starts.length <= line; starts.push(at))
      at = text.indexOf("\n", at) + 1 || text.length + 1;
    return starts[line] as number;
  }

  get rows(): number {
    return this.text.split("\n").length >> 1;
  }

  jsonAt(row: number, which: 0 | 1): string {
    const line = 2 * row + which;
    return this.text.slice(this.startOf(line), this.startOf(line + 1) - 1);
  }

  at(row: number, which: 0 | 1): string | undefined {
    return JSON.parse(this.jsonAt(row, which)) ?? undefined;
  }
}
