import { isRecord } from "../input/json.js";
import { importFile } from "../process/import.js";
import { describeError, serveParent } from "../process/serve.js";
import { type Finding, failed, HELD } from "./check.js";
import { type CustomInput, splitEntry } from "./custom.js";

const checks = new Map<string, (run: CustomInput) => unknown>();

async function load(entry: string): Promise<void> {
  const { file, name } = splitEntry(entry);
  const check = (await importFile(file))[name];
  if (typeof check !== "function") throw new Error(`${file} exports no function named ${name}`);
  checks.set(entry, check as (run: CustomInput) => unknown);
}

async function apply(entry: string, run: CustomInput): Promise<Finding> {
  let answer: unknown;
  try {
    answer = await checks.get(entry)?.(run);
  } catch (error) {
    if (error instanceof ReferenceError) throw error;
    // An assertion, or a reply that the function cannot parse. Retrying it as a fault would hide the failure.
    return failed(describeError(error));
  }
  const { passed, reason = "The custom check returned false." } = isRecord(answer) ? answer : { passed: answer };
  if (typeof passed === "boolean") return passed ? HELD : failed(String(reason));
  throw new Error(`it returned ${describeError(answer)}. Return true, false or { passed, reason }`);
}

serveParent<{ load: string[] } | { entry: string; run: CustomInput }>((request) =>
  "load" in request ? Promise.all(request.load.map(load)) : apply(request.entry, request.run),
);
