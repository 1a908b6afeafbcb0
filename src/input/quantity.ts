import * as z from "zod";

const NUMBER = String.raw`(\d+(?:\.\d+)?|\.\d+)`;

/** A number with a unit. A bare number is refused, with `readings` saying what it might have meant. */
function quantity(units: Record<string, number>, example: string, readings: (bare: number) => string) {
  const form = new RegExp(`^${NUMBER} ?(${Object.keys(units).join("|")})$`);
  const error = ({ input }: { input?: unknown }): string => {
    const bare =
      typeof input === "number" || (typeof input === "string" && input.trim() !== "") ? Number(input) : Number.NaN;
    if (bare >= 0) return `${bare} has no unit. Write ${readings(bare)}`;
    return `${input === undefined ? "a value is missing" : `${JSON.stringify(input)} is not valid`}. Write it like ${example}`;
  };
  return z
    .string({ error })
    .regex(form, { error })
    .transform((text) => {
      const [, amount, unit = ""] = form.exec(text) ?? [];
      return Number((Number(amount) * (units[unit] ?? 1)).toPrecision(12));
    });
}

const asShare = (unit: string) => (bare: number) =>
  bare > 0 && bare <= 1
    ? `${bare}${unit} or ${Number((bare * 100).toPrecision(12))}${unit}, whichever you mean`
    : `${bare}${unit}`;

/** `10%`, as 0.1. */
export const percentage = quantity({ "%": 0.01 }, "10%", asShare("%"));

/** Percentage points of a rate: `1pt`, as 0.01. */
export const points = quantity({ pt: 0.01 }, "5pt (percentage points)", asShare("pt"));

/** `500ms`, `60s`, `30m`, `2h` or `7d`, in milliseconds. */
export const duration = quantity(
  { ms: 1, s: 1e3, m: 60e3, h: 3600e3, d: 86400e3 },
  "500ms, 60s, 30m, 2h or 7d",
  (bare) => `${bare}ms, ${bare}s or ${bare}m, whichever you mean`,
);
