import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, isAbsolute, join, resolve } from "node:path";
import { InputError } from "../input/error.js";
import { findLibrary } from "./library.js";
import { LocalProcess } from "./local-process.js";
import type { Chat, Embed, ModelContext } from "./model.js";
import type { Load } from "./protocol.js";
import type { ModelSettings } from "./schema.js";

/** Both sides, the customer and the judge share one copy of a model. */
const processes = new Map<string, LocalProcess>();
let library: Promise<string> | undefined;

function sourceOf(name: string, folder: string): string {
  if (!/^(\.{1,2}|~)([\\/]|$)/.test(name) && !isAbsolute(name)) return name;
  const path = name.startsWith("~") ? join(homedir(), name.slice(1)) : resolve(folder, name);
  if (existsSync(join(path, "config.json"))) return path;
  throw new InputError(
    `The local model ${name} has no config.json. Download one with "hf download MODEL --local-dir FOLDER". ` +
      "A folder that git ignores is not in a version's copy, so give its absolute path, or one that starts with ~/.",
  );
}

async function loaded(model: Omit<Load, "library">, { note }: ModelContext): Promise<LocalProcess> {
  library ??= findLibrary(note);
  const load = { ...model, library: await library };
  const key = JSON.stringify(load);
  const shared = processes.get(key) ?? new LocalProcess(load, note);
  processes.set(key, shared);
  await shared.ready();
  return shared;
}

export async function localChat(name: string, settings: ModelSettings, context: ModelContext): Promise<Chat> {
  const { dtype = "q4", temperature, max_tokens } = settings;
  const source = sourceOf(name, context.folder);
  const model = await loaded({ purpose: "chat", source, dtype }, context);
  return async (request, signal) => {
    const reply = await model.run("chat", { ...request, temperature, max_tokens }, signal);
    return {
      ...reply,
      usage: { ...reply.usage, model: isAbsolute(source) ? basename(source) : name, provider: "local" },
    };
  };
}

export async function localEmbed(name: string, dtype: ModelSettings["dtype"], context: ModelContext): Promise<Embed> {
  const source = sourceOf(name, context.folder);
  const model = await loaded({ purpose: "embed", source, dtype: dtype ?? "q8" }, context);
  return (texts) => model.run("embed", texts);
}
