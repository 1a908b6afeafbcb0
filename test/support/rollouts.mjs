import { project } from "./project.mjs";
import { otlpLines } from "./traffic.mjs";

export const VERSIONS = ["--stable", "v1", "--canary", "v2"];

/** Runs `passgate canary` on simulated runs. `files` in the result is the project, with the output in out/. */
export async function canaryOf(runs, suite, flags = [], more = {}) {
  const files = project({ "traces.jsonl": otlpLines(runs), ...(suite && { "suite.yaml": suite }), ...more });
  const args = ["canary", "traces.jsonl", ...VERSIONS, "--out", "out", ...(suite ? ["--suite", "suite.yaml"] : [])];
  return { files, ...(await files.verdict([...args, ...flags])) };
}

export const overall = (verdict, name) =>
  verdict.rows.find(({ scope, metric }) => scope === "overall" && metric === name);
export const regressions = (verdict) =>
  verdict.rows.filter(({ status }) => status === "regression").map(({ metric }) => metric);
export const codes = (verdict) => verdict.warnings.map(({ code }) => code);
export const warning = (verdict, wanted) => verdict.warnings.find(({ code }) => code === wanted)?.message;
