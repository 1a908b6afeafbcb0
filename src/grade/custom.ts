/** What a custom check is given. */
export interface CustomInput {
  case: string;
  input: string;
  reply: string | undefined;
  messages: unknown;
  state: unknown;
  tools: unknown;
  steps: number | undefined;
  cost: number | undefined;
}

/** `./checks.mjs:polite` is that export of the file; without a name, it is the default export. */
export function splitEntry(entry: string): { file: string; name: string } {
  const [, file = entry, name = "default"] = /^(.+):([\w$]+)$/.exec(entry) ?? [];
  return { file, name };
}
