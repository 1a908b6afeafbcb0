// Builds HTML in which every value is escaped unless it is already markup. It also runs in the browser.
export class Markup {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export type Content = Markup | string | number | false | null | undefined | readonly Content[];

function render(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (Array.isArray(content)) return content.map(render).join("");
  if (content === false || content === null || content === undefined) return "";
  return String(content).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}

export function html(strings: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(strings.reduce((text, next, i) => text + render(values[i - 1]) + next));
}

/** A share of a width or a height, for a style or an SVG attribute. */
export function extent(share: number): string {
  return `${Math.max(0, Math.min(100, 100 * share)).toFixed(2)}%`;
}
