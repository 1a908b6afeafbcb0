import { error } from "@actions/core";
import type { Verdict } from "../compare/verdict.js";
import { excerpt } from "../input/plain.js";
import { unformatted } from "../report/document.js";
import { widestFirst } from "../report/headline.js";
import { finding } from "../report/metrics.js";
import { exampleOf } from "../report/summary.js";

/** GitHub shows ten errors a step, and the verdict is one of them. */
const MOST = 9;

/** Marks the cases that got worse at their line in the suite. */
export function annotateCases(verdict: Verdict): void {
  const messages = new Map<string, string>();
  const add = (id: string, text: string) => messages.set(id, `${messages.get(id) ?? ""} ${text}`);
  for (const row of verdict.rows
    .filter((one) => one.scope === "case" && one.status === "regression")
    .sort(widestFirst)) {
    add(row.name ?? "", `Worse: ${unformatted(finding(row, verdict))}.`);
  }
  for (const example of verdict.examples ?? []) add(example.case, unformatted(exampleOf(example, verdict)));

  for (const [id, message] of [...messages].slice(0, MOST)) {
    const { file, line } = verdict.suite?.locations[id] ?? {};
    error(excerpt(message, 1000), {
      title: `passgate: ${excerpt(id, 80)}`,
      file: file && excerpt(file, 500),
      startLine: line,
    });
  }
}
