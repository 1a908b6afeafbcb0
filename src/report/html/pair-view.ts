// In the browser: a baseline run and a candidate run, side by side.
import { SIDES, type Side } from "../../runs/run.js";
import { dollars, seconds } from "../figures.js";
import type { Cell, GridData, Line, Shape, State, TimedSpan, Timeline } from "./grid-data.js";
import { type Content, extent, html, type Markup } from "./markup.js";

export const STATES: Record<State, { sign: string; word: string }> = {
  passed: { sign: "✓", word: "passed" },
  failed: { sign: "✗", word: "failed" },
  crashed: { sign: "!", word: "crashed" },
  fault: { sign: "–", word: "lost to a fault" },
  unknown: { sign: "?", word: "not graded" },
};

export class Runs {
  readonly data: GridData;
  readonly causes: Map<string, string>;
  readonly timelines: Map<string | undefined, Timeline>;

  constructor(data: GridData) {
    this.data = data;
    this.causes = new Map(data.causes);
    this.timelines = new Map(data.timelines);
  }

  shapeOf(cell: Cell | undefined): Shape {
    return this.data.shapes[cell?.shape ?? -1] ?? { state: "unknown", causes: [] };
  }

  describe(cell: Cell, index: number): string {
    const { state, causes } = this.shapeOf(cell);
    const why = state === "failed" ? `: ${causes.map((cause) => this.causes.get(cause)).join("; ")}` : "";
    return `${cell.trial === undefined ? `Run ${index + 1}` : `Trial ${cell.trial}`} ${STATES[state].word}${why}`;
  }
}

/** The index of the first tool call at which two paths differ, or -1. */
function firstDifference(a: readonly string[], b: readonly string[]): number {
  return (a.length > b.length ? a : b).findIndex((_, i) => a[i] !== b[i]);
}

const FLAG = html`<b class="flag">first difference</b>`;

function spanRow(span: TimedSpan, longest: number, differs: boolean): Content {
  const fields = Object.entries({
    Usage: span.note,
    Arguments: span.arguments,
    Result: span.result,
    Error: span.error,
  });
  const known = fields.filter(([, text]) => text !== undefined);
  const bar =
    longest > 0 && html`<i style="left:${extent(span.start / longest)};width:${extent(span.length / longest)}"></i>`;
  const head = html`<span class="name" style="--depth:${Math.min(span.depth, 6)}">${span.name}${
    span.error !== undefined && html` <b class="error">error</b>`
  } ${differs && FLAG}</span><span class="track">${bar}</span><span class="quiet duration">${span.length > 0 && seconds(span.length)}</span>`;
  return html`<li class="${span.kind} ${differs && "differs"}">${
    known.length === 0
      ? html`<div class="row">${head}</div>`
      : html`<details><summary class="row">${head}</summary><dl>${known.map(([name, text]) => html`<dt>${name}</dt><dd>${text}</dd>`)}</dl></details>`
  }</li>`;
}

function path(cell: Cell, shape: Shape, timeline: Timeline | undefined, longest: number, difference: number): Content {
  const untimed = shape.tools?.map(
    (name, call): TimedSpan => ({ name, call, kind: "tool", depth: 0, start: 0, length: 0 }),
  );
  const hasCalls = timeline?.spans.some((span) => span.call !== undefined) || !untimed?.length;
  const spans = (hasCalls && timeline?.spans) || untimed || [];
  const rows = spans.map((span) => spanRow(span, spans === untimed ? 0 : longest, span.call === difference));
  return html`<ol class="timeline">${rows}${
    difference === shape.tools?.length &&
    html`<li class="differs"><div class="row"><span class="name">no further tool call ${FLAG}</span></div></li>`
  }</ol>${!!timeline?.omitted && html`<p class="quiet">${timeline.omitted} more spans are in traces.jsonl.</p>`}${
    !timeline &&
    html`<p class="quiet">${
      cell.trace
        ? html`This page holds no timings for this run. Its trace is <code>${cell.trace}</code>.`
        : `No trace was recorded for this run${untimed ? "" : ", and no path"}.`
    }</p>`
  }`;
}

function problems(runs: Runs, shape: Shape, timeline: Timeline | undefined): Content {
  const explained = new Map(timeline?.checks.map((check) => [check.name, check]));
  const item = (title: Content, text: string | undefined, kind = "failed") =>
    html`<li class="${kind}"><b>${title}</b>${text && html`<p>${text}</p>`}</li>`;
  if (shape.error !== undefined) return html`<ul class="problems">${item(STATES[shape.state].word, shape.error)}</ul>`;
  const others = [...explained.values()].filter(({ name }) => name !== "outcome" && !shape.causes.includes(name));
  const items = [
    ...shape.causes.map((cause) => item(runs.causes.get(cause), explained.get(cause)?.explanation)),
    ...others.map(({ name, unknown, explanation }) =>
      item(`${name} (${unknown ? "undecided" : "advice"})`, explanation, "unknown"),
    ),
  ];
  return items.length > 0 && html`<ul class="problems">${items}</ul>`;
}

function quote(title: string, text: string | undefined): Content {
  return (
    text !== undefined &&
    html`<figure class="quote"><figcaption>${title}</figcaption><blockquote>${text}</blockquote></figure>`
  );
}

export function pairView(runs: Runs, line: Line, picked: Record<Side, number>): Markup {
  const cellOf = (side: Side) => line[side].cells[picked[side]];
  const timelineOf = (side: Side) => runs.timelines.get(cellOf(side)?.trace);
  const [before, after] = SIDES.map((side) => runs.shapeOf(cellOf(side)).tools);
  const difference = before && after ? firstDifference(before, after) : -1;
  const longest = Math.max(...SIDES.map((side) => timelineOf(side)?.length ?? 0));
  const { names } = runs.data;
  const sameInput = timelineOf("baseline")?.input === timelineOf("candidate")?.input;

  const column = (side: Side): Content => {
    const cell = cellOf(side);
    if (!cell) return html`<section data-side="${side}"><h3>${names[side]}</h3><p class="quiet">No runs.</p></section>`;
    const [shape, timeline] = [runs.shapeOf(cell), timelineOf(side)];
    const options = line[side].cells.map(
      (one, i) => html`<option value="${i}" ${i === picked[side] && "selected"}>${runs.describe(one, i)}</option>`,
    );
    const figures = [
      cell.steps !== undefined && `${cell.steps} ${cell.steps === 1 ? "step" : "steps"}`,
      cell.cost !== undefined && dollars(cell.cost),
      cell.latency !== undefined && seconds(cell.latency),
    ];
    return html`<section data-side="${side}">
<h3><i class="cell ${shape.state}" aria-hidden="true">${STATES[shape.state].sign}</i> ${names[side]} <span class="quiet">${figures.filter(Boolean).join(" · ")}</span></h3>
<select id="pick-${side}" name="${side}" aria-label="Run of ${names[side]}">${options}</select>
${!sameInput && quote("Input", timeline?.input)}${path(cell, shape, timeline, longest, difference)}
${problems(runs, shape, timeline)}${quote("Reply", timeline?.reply)}</section>`;
  };

  const does = (tool: string | undefined) =>
    tool === undefined ? "calls no more tools" : html`calls <code>${tool}</code>`;
  const story =
    difference < 0
      ? "Both runs call the same tools in the same order."
      : html`The paths part at tool call ${difference + 1}: ${names.baseline} ${does(before?.[difference])}, ${names.candidate} ${does(after?.[difference])}.`;
  return html`<div class="bar-top"><h2 id="pair-title">${line.name} <span class="quiet">${line.category}</span></h2>
<div><button type="button" id="previous" data-step="-1" aria-label="Previous ${runs.data.noun}">←</button>
<button type="button" id="next" data-step="1" aria-label="Next ${runs.data.noun}">→</button>
<button type="button" id="close" autofocus>Close</button></div></div>
${before && after && html`<p class="story">${story}</p>`}${sameInput && quote("Input", timelineOf("candidate")?.input)}
<div class="pair">${SIDES.map(column)}</div>`;
}
