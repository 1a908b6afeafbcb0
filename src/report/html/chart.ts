// The frame that the charts share.
import { type ScaleLinear, scaleLinear } from "d3-scale";
import { type Content, html, type Markup } from "./markup.js";

export const WIDTH = 340;
const HEIGHT = 190;
const LEFT = 44;
const BOTTOM = 34;
const MARGIN = 14;

export type Scale = ScaleLinear<number, number>;

export interface Axis {
  scale: Scale;
  ticks: number[];
  label(value: number): string;
}

export const across = (from: number, to: number, left = LEFT): Scale => scaleLinear([from, to], [left, WIDTH - MARGIN]);
export const upwards = (from: number, to: number): Scale => scaleLinear([from, to], [HEIGHT - BOTTOM, MARGIN]);

export const rounded = (value: number): number => Math.round(10 * value) / 10;

export function polyline(points: readonly (readonly [number, number])[]): string {
  return points.map(([x, y]) => `${rounded(x)},${rounded(y)}`).join(" ");
}

export interface Chart {
  title: Content;
  /** What the chart shows, in words, for a reader who cannot see it. */
  description: string;
  x: Axis & { title: string };
  y?: Axis;
  marks: Content;
  caption: Content;
}

export function chart({ title, description, x, y, marks, caption }: Chart): Markup {
  const grid = y?.ticks.map((tick) => {
    const at = rounded(y.scale(tick));
    return html`<path class="grid" d="M${LEFT} ${at}H${WIDTH - MARGIN}"/><text x="${LEFT - 6}" y="${at + 4}" text-anchor="end">${y.label(tick)}</text>`;
  });
  const ticks = x.ticks.map(
    (tick) =>
      html`<text x="${rounded(x.scale(tick))}" y="${HEIGHT - BOTTOM + 15}" text-anchor="middle">${x.label(tick)}</text>`,
  );
  return html`<figure class="card chart"><h3>${title}</h3>
<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${description}">${grid}${ticks}
<text x="${WIDTH / 2}" y="${HEIGHT - 3}" text-anchor="middle">${x.title}</text>${marks}</svg>
<figcaption>${caption}</figcaption></figure>`;
}
