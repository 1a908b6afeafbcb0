import { createHash } from "node:crypto";
import { mask } from "../trace/mask.js";

/** Ids of letters, digits and hyphens that are neither a number nor a key, which is nearly all, need no closer look. */
const HARMLESS = /^(?:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{32}|[a-z]{3,}[_-]?\d{1,9})$/;

/** An id as it may be stored. One that is an email or a phone number becomes a hash, and so still tells users apart. */
export function privateId(id: string): string {
  if (HARMLESS.test(id) || (mask(id) === id && !/^\d{10,15}$/.test(id))) return id;
  return `hashed:${createHash("sha256").update(id).digest("hex").slice(0, 16)}`;
}

/** `mask` for names that recur, such as those of tools and categories. Equal names come back as one string. */
export function nameMasker(): (name: string) => string {
  const masked = new Map<string, string>();
  return (name) => {
    let safe = masked.get(name);
    if (safe === undefined) {
      safe = mask(name);
      masked.set(name, safe);
    }
    return safe;
  };
}
