import junit from "junit-report-builder";
import { distinctName } from "../compare/metrics.js";
import type { Row, Verdict } from "../compare/verdict.js";
import { excerpt } from "../input/plain.js";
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
  // The package's types put the builder under `default`, but it is the module itself.
  const builder = (junit as unknown as typeof junit.default).newBuilder();
  const name = excerpt(verdict.suite?.name ?? `passgate ${verdict.mode}`);
  const suite = builder.testSuite().name(name);

  const whole = suite.testCase().className(name).name("verdict");
  const sentence = [headlinePhrase(verdict), ...cautions(verdict, 8)].map(unformatted).join(" ");
  if (verdict.skipped && verdict.status === "pass") whole.skipped();
  if (verdict.status === "regression") whole.failure(sentence, "regression");
  if (verdict.status === "inconclusive") whole.error(sentence, "inconclusive");

  for (const row of verdict.rows) {
    const title = row.name === undefined ? distinctName(row) : `${row.name}: ${distinctName(row)}`;
    const test = suite.testCase().className(`${name}.${row.scope}`).name(excerpt(title, 500));
    const location = row.scope === "case" ? verdict.suite?.locations[row.name ?? ""] : undefined;
    if (location?.file) test.file(excerpt(location.file, 500));
    if (row.status === "regression")
      test.failure(unformatted(finding(row, verdict)), "regression").stacktrace(figures(row));
    else if (row.status === "unknown") test.skipped();
    else test.standardOutput(figures(row));
  }
  return `${builder.build()}\n`;
}
