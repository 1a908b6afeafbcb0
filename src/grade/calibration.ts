// The stored result of `passgate calibrate`.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import * as z from "zod";
import { InputError } from "../input/error.js";
import { isRecord, tryJson } from "../input/json.js";
import { MEGABYTE, readText } from "../input/text.js";
import { type Agreement, cohensKappa } from "../stats/kappa.js";
import type { JudgeVersion } from "./judge-schema.js";

const count = z.int().min(0);
const calibrationSchema = z.object({
  format: z.literal(1),
  questions: z.record(
    z.string(),
    z.object({
      model: z.string(),
      wording: z.string(),
      fingerprint: z.string(),
      truePasses: count,
      trueFails: count,
      falsePasses: count,
      falseFails: count,
    }),
  ),
});

export type Calibration = z.infer<typeof calibrationSchema>;

export function readCalibration({ settings: { calibration: name }, folder }: JudgeVersion): Calibration {
  const path = resolve(folder, name);
  if (!existsSync(path)) return { format: 1, questions: {} };
  const stored = tryJson(readText(path, { name, maxBytes: MEGABYTE }));
  if (isRecord(stored) && typeof stored.format === "number" && stored.format > 1) {
    throw new InputError(`${name} has format ${stored.format}, and this passgate reads format 1. Upgrade passgate.`);
  }
  const { data } = calibrationSchema.safeParse(stored);
  if (data) return data;
  throw new InputError(`${name} is not a calibration file. Remove it, and write it again with "passgate calibrate".`);
}

export function meetsThreshold(agreement: Agreement, minKappa: number): boolean {
  return (cohensKappa(agreement)?.low ?? 0) >= minKappa;
}
