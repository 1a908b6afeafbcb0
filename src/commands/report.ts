import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { KINDS, kindByName } from "../compare/metrics.js";
import type { Verdict } from "../compare/verdict.js";
import { STATUSES } from "../compare/verdict.js";
import { InputError } from "../input/error.js";
import { fieldsOf, isLaterFormat, parseJsonLines, tryJson } from "../input/json.js";
import { readText } from "../input/text.js";
import { bySide, type Run, SIDES, type Side } from "../runs/run.js";
import { parseRun } from "../runs/validate.js";
import type { GateResult } from "./publish.js";
import { writeReports } from "./publish.js";

const figure = z.number().nullable();
const totals = z.object({ runs: z.number(), crashes: z.number(), faults: z.number(), cost: figure });

/** Enough to tell a verdict that passgate wrote from any other file. */
const verdictSchema = z.object({
  format: z.literal(1),
  status: z.enum(STATUSES),
  claims: z.array(z.object({ name: z.string(), held: z.boolean(), detail: z.string() })).optional(),
  mode: z.enum(["run", "compare", "canary"]),
  k: z.int().min(1),
  rows: z.array(
    z.object({
      scope: z.enum(["overall", "category", "case"]),
      name: z.string().optional(),
      metric: z.string(),
      kind: z.enum(Object.keys(KINDS)).optional(),
      baseline: figure,
      candidate: figure,
      status: z.enum(["regression", "improvement", "unchanged", "unknown"]),
    }),
  ),
  changes: z.array(z.object({ kind: z.string(), summary: z.string(), name: z.string().optional() })).optional(),
  drift: z.object({ since: z.string().nullable() }).optional(),
  notCompared: z.array(z.string()).optional(),
  warnings: z.array(z.object({ code: z.string(), message: z.string() })),
  totals: z.object({ baseline: totals, candidate: totals }),
});

/** The first release wrote no claims, and told a row's kind by its metric's name. */
function migrated({ claims = [], rows, ...verdict }: Verdict): Verdict {
  return { ...verdict, claims, rows: rows.map((row) => ({ ...row, kind: row.kind ?? kindByName(row.metric) })) };
}

function readVerdict(folder: string): Verdict {
  const file = join(folder, "verdict.json");
  if (!existsSync(file)) {
    throw new InputError(`${folder} holds no verdict.json. Name a folder that run, compare or canary wrote.`);
  }
  const value = tryJson(readText(file));
  if (isLaterFormat(value)) {
    throw new InputError(
      `${file} has format ${Number(fieldsOf(value).format)}, and passgate reads 1. Upgrade passgate.`,
    );
  }
  const issue = verdictSchema.safeParse(value).error?.issues[0];
  if (!issue) return migrated(value as Verdict);
  const fault = value === undefined ? "it is not valid JSON" : `${issue.path.join(".")}: ${issue.message}`;
  throw new InputError(`${file} is not a verdict (${fault}). Run the command that wrote it again.`);
}

function readRuns(folder: string, side: Side): Run[] {
  const file = join(folder, `${side}.jsonl`);
  return parseJsonLines(readText(file), file).map(({ line, value }) => parseRun(value, `${file}:${line}`));
}

/** Writes an output folder's reports again, from its verdict, runs and traces. */
export async function rebuildReports(folder: string): Promise<GateResult> {
  const verdict = readVerdict(folder);
  const runs = bySide((side) => readRuns(folder, side));
  if (verdict.mode === "canary" && SIDES.some((side) => runs[side].length < verdict.totals[side].runs)) {
    throw new InputError(
      `${folder} holds only some of its verdict's runs, as after a poll of a large state. Run passgate canary again.`,
    );
  }
  await writeReports(folder, verdict, runs);
  return { verdict, out: folder };
}
