// What is wrong with, or missing from, the input. Each message lists what was found instead.
import { basename } from "node:path";
import { objection, type Warning } from "../../compare/verdict.js";
import { nameOf } from "../../grade/check.js";
import { InputError } from "../../input/error.js";
import { counted, excerpt, someOf } from "../../input/plain.js";
import type { Run } from "../../runs/run.js";
import { countAlike, groupedAlike, type RunList } from "../../runs/run-list.js";
import { countOf } from "../../stats/tally.js";
import { mask } from "../../trace/mask.js";
import { missingPages } from "../../trace/read/pages.js";
import type { Tally } from "../../trace/read/tally.js";
import { askedFor } from "../grade/recorded.js";
import type { Census } from "../read/census.js";
import type { Survey } from "../read/collector.js";
import type { TrafficSettings } from "../settings.js";

const FORMATS =
  "OTLP, Tempo, Jaeger, lists of spans, Langfuse, LangSmith and MLflow exports, and its own files of runs";
/** More than this share of the input, and what is left may not stand for the traffic. */
const MOST_MALFORMED = 0.05;
const FEW = 5;
const FEW_BYTES = 2 ** 16;
const MOST_UNDECIDED = 0.1;
export const LIKE_A_VERSION = /version|release|revision|variant|canary|deploy|commit|cohort/i;
const OF_THE_TOOLING = /^(?:telemetry|otel|process|os|http|net|store)\./;

/** The attributes that were seen, with the likeliest first. */
export function attributesFound({ attributes }: Survey, likely = LIKE_A_VERSION): string {
  const rank = (key: string): number => (OF_THE_TOOLING.test(key) ? 2 : likely.test(key) ? 0 : 1);
  const keys = [...attributes.keys()].sort((a, b) => rank(a) - rank(b));
  const shown = (key: string) =>
    rank(key) === 0 && likely === LIKE_A_VERSION && attributes.get(key) ? `${key} (${attributes.get(key)})` : key;
  return keys.length === 0
    ? "The spans have no attributes."
    : `Attributes found: ${someOf(keys.map(shown).map(mask), 15)}.`;
}

export function noRunsMessage({ spans }: Tally, found: Survey): string {
  if (spans === 0) return "The input holds no spans. Check the export and its time range.";
  const names = someOf([...found.spanNames].filter(Boolean).map(mask), 8);
  return (
    `The input holds ${counted(spans, "span")}, but no agent, model or tool span. Span names found: ${names}. ` +
    `${attributesFound(found)} Instrument the agent with OpenTelemetry GenAI, OpenInference, OpenLLMetry or the Vercel AI SDK.`
  );
}

function cutShortWarning({ gaps, pages }: Tally): Warning[] {
  const all = [...gaps, ...missingPages(pages)];
  if (all.length === 0) return [];
  const message = `The input is cut short: ${all.join("; ")}. Export the whole rollout: raise the limit, or save every page.`;
  return [objection("coverage", "source-cut-short", message)];
}

function malformedWarning(tally: Tally, runs: number): Warning[] {
  const { records, spans, malformed, torn, places, unknownKeys, bytes, lostBytes } = tally;
  if (malformed === 0) return [];
  const keys = unknownKeys?.length ? ` One has the keys ${someOf(unknownKeys.map(mask), 8)}.` : "";
  if (spans + runs === 0 && malformed > torn) {
    const what = keys
      ? "no format that passgate knows"
      : "no record that can be read: it is not valid JSON, or lacks ids and times";
    throw new InputError(`${places[0]}: the input has ${what}.${keys} passgate reads ${FORMATS}.`);
  }
  const cutShort =
    torn > 0
      ? ` ${counted(torn, "is a torn last line", "are torn last lines")}, as when a file is still being written.`
      : "";
  const where = `${places.join(", ")}${malformed > places.length ? " and more" : ""}`;
  const message = `Skipped ${counted(malformed, "malformed record")} (${where}).${cutShort}${keys}`;
  if (
    malformed - torn <= Math.max(FEW, MOST_MALFORMED * records) &&
    lostBytes <= Math.max(FEW_BYTES, MOST_MALFORMED * bytes)
  ) {
    return [{ code: "malformed-records", message: `${message} The rest was used.` }];
  }
  return [
    objection("coverage", "malformed-records", `${message} That is too many to trust the rest. Mend the export.`),
  ];
}

const LIKE_AN_EXPORT =
  /\.(?:jsonl?|ndjson|log|pb|binpb|otlp|zstd?|zip|xz|bz2|lz4|br|snappy|sz|7z|tar|tgz|gzip|parquet|avro|arrow)(?![a-z])/i;

/** Files in a folder of exports that were passed over for their names. */
export function unreadFiles(files: readonly string[]): Warning[] {
  if (files.length === 0) return [];
  const exports = files.filter((file) => LIKE_AN_EXPORT.test(basename(file)));
  const message =
    `Did not read ${someOf([...new Set([...exports, ...files])])}. ` +
    "Unpack what holds traces, or name it as a source; move anything else out of the folder.";
  return [exports.length > 0 ? objection("coverage", "unread-files", message) : { code: "unread-files", message }];
}

function undecidedChecks(recorded: readonly Run[], { checksFor }: TrafficSettings): Warning[] {
  const undecided = new Set<string>();
  const lacking = countOf(recorded, ({ category, checks }) => {
    const names = askedFor(checksFor(category))
      .map(nameOf)
      .filter((name) => checks?.[name] === null);
    for (const name of names) undecided.add(name);
    return names.length > 0;
  });
  if (lacking <= MOST_UNDECIDED * recorded.length) return [];
  const message = `In ${counted(lacking, "run")} from a file of runs, ${someOf([...undecided])} cannot be decided.`;
  return [
    objection(
      "checks",
      "undecided-checks",
      `${message} Give those rows tools, steps, cost or checks, or export traces.`,
    ),
  ];
}

export function inputWarnings(
  { tally, found, recorded, traces, mixed, withUnit, withCategory }: Census,
  settings: TrafficSettings,
  runs: RunList,
): Warning[] {
  const warnings = [
    ...cutShortWarning(tally),
    ...malformedWarning(tally, runs.length),
    ...undecidedChecks(recorded, settings),
  ];
  const warn = (code: string, message: string) => warnings.push({ code, message });
  const unpriced = [...settings.pricer.unpriced].map(mask);
  if (unpriced.length > 0)
    warn("unpriced-model", `No price is known for ${someOf(unpriced)}. Add it under prices: in the suite.`);
  if (settings.skipped.length > 0) {
    warn(
      "trial-checks",
      `These checks need a trial, and were not applied to production runs: ${someOf(settings.skipped)}.`,
    );
  }
  const unused = settings.checkedCategories.filter(
    (name) => countAlike(runs, ({ category }) => category === name) === 0,
  );
  if (unused.length > 0 && runs.length > 0) {
    const seen = someOf(
      [...groupedAlike(runs, ({ category }) => category).keys()].flatMap((name) => name ?? []),
      10,
    );
    const hint = seen ? `Categories found: ${seen}.` : "Name the attribute that holds it under canary.category.";
    warn("unused-category", `No run has the category ${someOf(unused)}, so its checks were not applied. ${hint}`);
  }
  if (mixed > 0) warn("mixed-versions", `Left out ${counted(mixed, "trace")} that both versions took part in.`);
  for (const [key, count] of [
    ["unit", withUnit],
    ["category", withCategory],
  ] as const) {
    const attribute = settings.block[key];
    if (attribute === undefined || count > 0 || runs.length === 0 || traces === 0) continue;
    const message = `No span has the attribute ${excerpt(attribute)}, which the suite names as the ${key}.`;
    const likely = key === "unit" ? /user|session|conversation|customer|account/i : /categor|intent|topic|route/i;
    const code = key === "unit" ? "no-unit" : "no-category";
    warnings.push(objection("checks", code, `${message} ${attributesFound(found, likely)}`));
  }
  return warnings;
}
