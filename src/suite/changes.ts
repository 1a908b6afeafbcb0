import { isOn, nameOf } from "../grade/check.js";
import { isSameJson } from "../input/json.js";
import { counted, someOf } from "../input/plain.js";
import { type Renames, removedChecks, removedFailures, renamed } from "./merge.js";
import type { Network } from "./network.js";
import type { Case, RunnableSuite } from "./suite.js";

const snakeCase = (key: string): string => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

function changedKeys(before: object = {}, after: object = {}): string[] {
  const [old, now] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...old.keys(), ...now.keys()])].filter((key) => !isSameJson(old.get(key), now.get(key)));
}

/** What the candidate changes in the suite, a sentence each. They name cases and checks, and quote no one. */
export function suiteChanges(baseline: RunnableSuite, candidate: RunnableSuite, renames: Renames): string[] {
  const keysOf = (block: "gate" | "agent" | "judge" | "budget" | "customer"): string[] =>
    changedKeys(baseline[block], candidate[block]).map((key) => `${block}.${snakeCase(key)}`);
  const repriced = changedKeys(baseline.prices, candidate.prices);
  const added = repriced.filter((model) => !baseline.prices?.[model]);
  const changed = [
    ...(["gate", "agent", "judge", "budget", "customer"] as const).flatMap(keysOf),
    ...(repriced.length > added.length ? ["prices"] : []),
    ...(baseline.strict && !candidate.strict ? ["strict"] : []),
    ...(["store", "embeddings"] as const).filter((block) => !isSameJson(baseline[block], candidate[block])),
    ...changedKeys(baseline.world, candidate.world).map((key) => `world.${key}`),
  ];
  const waits = (key: string): boolean =>
    /^(gate\.|prices|strict|store|agent\.paths|judge\.(trusted|min_kappa))/.test(key);
  const [later, atOnce] = [changed.filter(waits), changed.filter((key) => !waits(key))];
  return [
    ...(later.length > 0 ? [`Changes ${later.join(", ")}. The baseline's settings apply until this is merged.`] : []),
    ...(added.length > 0 ? [`Adds prices for ${someOf(added)}. They apply at once where no price was known.`] : []),
    ...[...renames].map(([old, now]) => `Renames the tool ${old} to ${now}; the two are compared as one.`),
    ...networkChanges(baseline.network, candidate.network),
    ...caseChanges(
      baseline.cases.map((old) => renamed(old, renames)),
      candidate.cases,
    ),
    ...(atOnce.length > 0 ? [`Changes ${atOnce.join(", ")}.`] : []),
  ];
}

/** Every host and route is named, since each decides what the agent can really do. */
function networkChanges(before: Network | undefined, after: Network | undefined): string[] {
  if (!after) return before ? ["Removes network, so the candidate can reach any host, and its tools really run."] : [];
  const entries = (network: Network | undefined) => ({
    allow: network?.allow ?? [],
    tools: Object.entries(network?.tools ?? {}).map(([route, tool]) => `${route} (${tool})`),
  });
  const [old, now] = [entries(before), entries(after)];
  const listed = (what: string, some: string[], others: string[]): string[] => {
    const only = some.filter((entry) => !others.includes(entry));
    return only.length > 0 ? [`${what}: ${someOf(only, only.length)}.`] : [];
  };
  return [
    ...(before ? [] : ["Adds network. The baseline ran without it."]),
    ...(["allow", "tools"] as const).flatMap((key) => [
      ...listed(`Adds to network.${key}`, now[key], old[key]),
      ...listed(`Removes from network.${key}`, old[key], now[key]),
    ]),
  ];
}

function caseChanges(baseline: Case[], candidate: Case[]): string[] {
  const sentences = new Map<string, string[]>();
  const add = (sentence: string, id: string): void => {
    const ids = sentences.get(sentence) ?? [];
    if (ids.at(-1) !== id) ids.push(id);
    sentences.set(sentence, ids);
  };
  const ids = new Set(candidate.map(({ id }) => id));
  for (const { id } of baseline) if (!ids.has(id)) add("Removes CASES, which still ran this once.", id);
  const byId = new Map(baseline.map((old) => [old.id, old]));
  for (const now of candidate) {
    const old = byId.get(now.id);
    if (!old) {
      add("Adds CASES.", now.id);
      continue;
    }
    const removed = new Set(removedChecks(old, now).map(nameOf));
    for (const name of removed)
      add(`Removes from CASES all or part of the check ${name}, which still ran this once.`, now.id);
    for (const name of new Set(now.checks.filter(isOn).map(nameOf))) {
      const [before, after] = [old, now].map(({ checks }) =>
        checks.filter((check) => isOn(check) && nameOf(check) === name),
      );
      if (before?.length === 0) add(`Adds to CASES the check ${name}.`, now.id);
      else if (!removed.has(name) && !isSameJson(before, after)) add(`Changes in CASES the check ${name}.`, now.id);
    }
    const failures = removedFailures(old, now);
    for (const tool of Object.keys(failures))
      add(`Removes from CASES all or some failures of ${tool}, which still failed this once.`, now.id);
    const ran = { ...now, fail: old.fail ? { ...now.fail, ...failures } : now.fail };
    for (const key of [
      "category",
      "input",
      "messages",
      "reference",
      "metadata",
      "state",
      "recorded_tools",
      "fail",
      "customer",
    ] as const) {
      if (!isSameJson(old[key], ran[key])) add(`Changes the key ${key} of CASES.`, now.id);
    }
  }
  return [...sentences].map(([sentence, some]) =>
    sentence.replace("CASES", () => `${counted(some.length, "case")} (${someOf(some, 3)})`),
  );
}
