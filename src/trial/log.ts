import { mkdirSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { plainText } from "../input/plain.js";
import { MEGABYTE } from "../input/text.js";
import type { Session } from "./session.js";

const MAX_LOG_BYTES = 64 * MEGABYTE;

export interface Log {
  path: string;
  write(label: string, text: string): void;
}

/** What agents print goes to a file, never to passgate's own output, where a CI runner might obey it. */
export function openLog({ out, mask }: Session, name: string): Log {
  mkdirSync(join(out, "logs"), { recursive: true });
  const path = join(out, "logs", `${name}.log`);
  const file = openSync(path, "w");
  let size = 0;
  return {
    path,
    write(label, text) {
      if (size > MAX_LOG_BYTES) return;
      size += writeSync(file, mask.text(plainText(`[${label}] ${mask.text(text)}`)));
      if (size > MAX_LOG_BYTES)
        writeSync(file, `The log stops here, at its limit of ${MAX_LOG_BYTES / MEGABYTE} MB.\n`);
    },
  };
}
