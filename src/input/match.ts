import { type Context, createContext, Script } from "node:vm";
import { codeOf } from "./error.js";
import { toRegExp } from "./schema.js";

const TIME_LIMIT_MS = 2000;
const script = new Script("expression.test(text)");
let context: Context | undefined;

/** Whether a user's pattern matches, or null if it backtracks for too long on this text. */
export function matches(source: string, text: string, flags?: string): boolean | null {
  context = Object.assign(context ?? createContext(), { expression: toRegExp(source, flags), text });
  try {
    return script.runInContext(context, { timeout: TIME_LIMIT_MS });
  } catch (error) {
    if (error instanceof RangeError || codeOf(error) === "ERR_SCRIPT_EXECUTION_TIMEOUT") return null;
    throw error;
  }
}
