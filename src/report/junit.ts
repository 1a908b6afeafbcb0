import { create } from "xmlbuilder";
import { distinctName } from "../compare/metrics.js";
import type { Row, Verdict } from "../compare/verdict.js";
import { excerpt } from "../input/plain.js";
import { countOf } from "../stats/tally.js";
import { cautions } from "./cautions.js";
import { unformatted } from "./document.js";
import { interval } from "./figures.js";
import { headlinePhrase } from "./headline.js";
import { finding } from "./metrics.js";
import { baseOf, beforeAndAfter } from "./tables.js";

function figures(row: Row): string {
  const base = row.perPassedRun ? "per passed run" : baseOf(row);
  return `${beforeAndAfter(row)}${base && ` ${base}`}${row.change ? ` (95% interval of the change: ${interval(row.kind, row.change)})` : ""}`;
}

/** One test for the verdict and one for each row. Only what blocks fails, so the XML agrees with the exit status. */
export function verdictJunit(verdict: Verdict): string {
  const { status, rows } = verdict;
  const name = excerpt(verdict.suite?.name ?? `passgate ${verdict.mode}`);
  const isSkipped = status === "pass" && verdict.skipped === true;
  const counts = {
    tests: 1 + rows.length,
    failures: countOf([verdict, ...rows], (one) => one.status === "regression"),
    errors: Number(status === "inconclusive"),
    skipped: Number(isSkipped) + countOf(rows, (row) => row.status === "unknown"),
  };
  const root = create("testsuites", { encoding: "UTF-8", invalidCharReplacement: "" }).att(counts);
  const suite = root.ele("testsuite", { name, ...counts });

  const whole = suite.ele("testcase", { classname: name, name: "verdict" });
  const message = [headlinePhrase(verdict), ...cautions(verdict, 8)].map(unformatted).join(" ");
  if (isSkipped) whole.ele("skipped");
  if (status !== "pass") whole.ele(status === "regression" ? "failure" : "error", { message, type: status });

  for (const row of rows) {
    const title = row.name === undefined ? distinctName(row) : `${row.name}: ${distinctName(row)}`;
    const test = suite.ele("testcase", { classname: `${name}.${row.scope}`, name: excerpt(title, 500) });
    const location = row.scope === "case" ? verdict.suite?.locations[row.name ?? ""] : undefined;
    if (location?.file) test.att("file", excerpt(location.file, 500));
    if (row.status === "regression")
      test.ele("failure", { message: unformatted(finding(row, verdict)), type: row.status }).cdata(figures(row));
    else if (row.status === "unknown") test.ele("skipped");
    else test.ele("system-out").cdata(figures(row));
  }
  return `${root.end({ pretty: true })}\n`;
}
