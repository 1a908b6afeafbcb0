import { fromOtlp } from "../../src/trace/otlp.ts";

/** The spans of each trial in a project's `out/traces.jsonl`. */
export const trialsOf = (folder) => folder.readLines("out/traces.jsonl").map(fromOtlp);

export const modelCallsIn = (spans) =>
  spans.filter(({ name }) => name.startsWith("chat")).map(({ attributes }) => attributes);
