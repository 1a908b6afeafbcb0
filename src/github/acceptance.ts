// The accept label covers the findings that were shown when it was added, and no others.

import { hash } from "node:crypto";
import * as z from "zod";
import { distinctName } from "../compare/metrics.js";
import type { Row, Verdict, Warning } from "../compare/verdict.js";
import { STATUSES } from "../compare/verdict.js";
import { InputError } from "../input/error.js";
import { isLaterFormat, tryJson } from "../input/json.js";
import { widestFirst } from "../report/headline.js";
import { isBelowFloor, towardsWorse } from "../report/metrics.js";
import type { Labelling } from "./api.js";

const BROKEN_BASELINE = ["baseline-does-not-start", "baseline-crashes"];
/** No evidence is missing here. Whether the edit is meant is for a person to say. */
const EDITED_CHECKS = ["check-loosened", "case-eased", "verify-edited"];
/** Nor with these, which only `strict` raises, and which a pull request could not otherwise get past. */
const DOUBTED_EDITS = [
  "expectations-changed",
  "cases-in-agent",
  "unknown-critical",
  "fixed-address",
  "other-code-ships",
  "edit-on-both-sides",
];

/** Keeps the record to about two thirds of a comment. */
const LONGEST_LIST = 20_000;

/** Findings are kept short, to fit in a comment: `KEY` or `KEY=WORST`, with spaces between. */
const recordSchema = z.object({
  format: z.literal(1),
  shown: z.string(),
  accepted: z.object({ labelling: z.number().optional(), findings: z.string() }).optional(),
  /** How the step ended, and a hash of the commit, base branch and label that it ended so on. */
  result: z.object({ on: z.string(), status: z.enum(STATUSES), fails: z.boolean() }).optional(),
});

export type LabelRecord = z.infer<typeof recordSchema>;
export type Result = Omit<NonNullable<LabelRecord["result"]>, "on">;
export type Finding = Row | Warning;

/** What is known of the label: that it is there, perhaps with the event that added it; that it is not; or nothing. */
export type LabelState = { labelling: Labelling | undefined } | "absent" | "unknown";

export function parseRecord(json: string): LabelRecord | undefined {
  const value = tryJson(json);
  if (isLaterFormat(value)) {
    throw new InputError("A newer passgate recorded what the label accepts. Upgrade passgate, or delete its comment.");
  }
  return recordSchema.safeParse(value).data;
}

export function shortHash(...parts: unknown[]): string {
  return hash("sha256", JSON.stringify(parts), "buffer").readUInt32BE().toString(36);
}

/** What a label would have to cover. Missing evidence alone cannot be accepted, unless the baseline is broken. */
export function findingsOf({ status, claims, rows, warnings, totals }: Verdict): Finding[] {
  const candidateWorks = totals.candidate.crashes < totals.candidate.runs / 2;
  const brokenBaseline = candidateWorks && warnings.some(({ code }) => BROKEN_BASELINE.includes(code));
  const objections = warnings.filter(({ preventsPass }) => preventsPass);
  const onlyEditedChecks =
    claims.every(({ name, held }) => held || name === "checks") &&
    objections.every(({ code }) => EDITED_CHECKS.includes(code));
  const onlyDoubts = objections.length > 0 && objections.every(({ code }) => DOUBTED_EDITS.includes(code));
  if (status === "pass" || (status === "inconclusive" && !brokenBaseline && !onlyEditedChecks && !onlyDoubts))
    return [];
  return [...objections, ...rows.filter((row) => row.status === "regression").toSorted(widestFirst)];
}

function keyOf(finding: Finding): string {
  if ("code" in finding) return shortHash(finding.code);
  // To accept a drop is not to accept going below the floor.
  return shortHash(finding.scope, finding.name, distinctName(finding), ...(isBelowFloor(finding) ? ["floor"] : []));
}

/** The interval of a change, turned so that more is worse. */
function harmOf(finding: Finding): { least: number; most: number } {
  const change = "code" in finding || finding.scope === "case" ? undefined : finding.change;
  const [low, high] = [change?.low ?? -Infinity, change?.high ?? Infinity];
  return "metric" in finding && towardsWorse(finding) === 1 ? { least: low, most: high } : { least: -high, most: -low };
}

function encode(findings: readonly Finding[]): string {
  const entries = findings.map((finding) => {
    const { most } = harmOf(finding);
    return most === Infinity ? keyOf(finding) : `${keyOf(finding)}=${Math.ceil(100 * most) / 100}`;
  });
  const list = entries.join(" ");
  return list.length > LONGEST_LIST ? list.slice(0, list.lastIndexOf(" ", LONGEST_LIST)) : list;
}

/**
 * The findings that `accepted` does not cover. An overall finding covers the same metric in a category, since chance
 * decides which categories show it. Nothing covers a change that lies wholly beyond the interval that was shown.
 */
export function uncovered(findings: readonly Finding[], accepted: string): Finding[] {
  const entries = accepted.split(" ").map((entry) => entry.split("="));
  const limits = new Map(entries.map(([key, most]) => [key, most === undefined ? Infinity : Number(most)]));
  return findings.filter((finding) => {
    const inCategory = "scope" in finding && finding.scope === "category";
    const overall = inCategory ? limits.get(keyOf({ ...finding, scope: "overall", name: undefined })) : undefined;
    const limit = limits.get(keyOf(finding)) ?? overall;
    return limit === undefined || harmOf(finding).least > limit;
  });
}

/** The record to keep with a report that shows `findings`. `writtenAt` is when GitHub stored the `last` one. */
export function nextRecord(
  last: LabelRecord | undefined,
  writtenAt: string | undefined,
  label: LabelState,
  findings: readonly Finding[],
): LabelRecord {
  const record = { format: 1, shown: encode(findings) } as const;
  if (label === "absent") return record;
  if (label === "unknown") return { ...record, accepted: last?.accepted };
  const { labelling } = label;
  const earlier = last?.accepted;
  const addedAgain = labelling && earlier?.labelling !== undefined && earlier.labelling !== labelling.id;
  if (earlier && !addedAgain) {
    return { ...record, accepted: { ...earlier, labelling: earlier.labelling ?? labelling?.id } };
  }
  const addedUnseen = labelling && writtenAt && Date.parse(labelling.time) < Date.parse(writtenAt);
  return { ...record, accepted: { labelling: labelling?.id, findings: addedUnseen ? "" : (last?.shown ?? "") } };
}
