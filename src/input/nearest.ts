import { closest } from "fastest-levenshtein";
import { someOf } from "./plain.js";

/** The sentence that follows "no such name": the likeliest typo, and the choices. */
export function suggestion(name: string, valid: readonly string[]): string {
  if (valid.length === 0) return "";
  return `Did you mean "${closest(name, valid)}"?${valid.length > 1 ? ` (Valid: ${someOf(valid, 16)})` : ""}`;
}
