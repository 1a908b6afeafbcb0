import { pathToFileURL } from "node:url";

/** Imports one of the user's modules, by its path from the current folder. */
export async function importFile(file: string): Promise<Record<string, unknown>> {
  const exported = await import(pathToFileURL(file).href).catch((error) => {
    if (!(error instanceof SyntaxError)) throw error;
    // Node tells the file and line of a syntax error only when it dies of it.
    return new Promise(() => void Promise.reject(error));
  });
  // TypeScript compiled to CommonJS keeps its exports one level down.
  return exported.default?.__esModule ? exported.default : exported;
}
