// Warnings of requests that passgate will not see or restrict.
import type { Warning } from "../../compare/verdict.js";
import { someOf } from "../../input/plain.js";
import type { Version } from "./copy.js";
import { changedFiles } from "./dependencies.js";
import { agentCode, SOURCE, textOf } from "./references.js";

/** Clients that ignore HTTPS_PROXY: how code shows that it uses one, and what shows that it has been told not to. */
const CLIENTS: { name: string; used: RegExp; unless?: RegExp; fix: string }[] = [
  {
    name: "aiohttp",
    used: /\baiohttp\.(?:ClientSession|request)\(|^\s*from aiohttp import .*\b(?:ClientSession|request)\b/m,
    unless: /\btrust_env\s*=\s*True/,
    fix: "Pass trust_env=True",
  },
  { name: "a client with trust_env=False", used: /\btrust_env\s*=\s*False/, fix: "Remove that setting" },
  { name: "urllib3", used: /\bPoolManager\(|\burllib3\.request\(/, unless: /ProxyManager/, fix: "Use ProxyManager" },
  { name: "http.client", used: /\bHTTPS?Connection\(/, unless: /set_tunnel/, fix: "Use urllib or requests" },
  { name: "node:http2", used: /\bhttp2\.connect\(/, fix: "Use fetch" },
  {
    name: "AWS's Bedrock client, over HTTP/2",
    used: /\bnew BedrockRuntime(?:Client)?\(/,
    unless: /\bNodeHttpHandler\b/,
    fix: "Pass requestHandler: new NodeHttpHandler()",
  },
  {
    name: "an undici dispatcher of its own",
    used: /\b(?:Agent|Pool|Client)\b[^;\n]*["']undici["']|\bundici\.(?:Agent|Pool|Client)\(/,
    unless: /ProxyAgent/,
    fix: "Use EnvHttpProxyAgent",
  },
];

function clientsIgnoringProxy(version: Version): Warning[] {
  const sources = [...agentCode(version)]
    .filter((file) => SOURCE.test(file))
    .map((file) => ({ file, text: textOf(version, file) }));
  return CLIENTS.flatMap(({ name, used, unless, fix }) => {
    const files = sources.filter(({ text }) => used.test(text) && !unless?.test(text)).map(({ file }) => file);
    const message = `The agent uses ${name} (${someOf(files)}), which ignores a proxy, so network can neither refuse nor record its requests. ${fix}.`;
    return files.length > 0 ? [{ code: "ignores-proxy", message }] : [];
  });
}

export function networkWarnings(candidate: Version, baseline: Version | undefined): Warning[] {
  const { network } = candidate.suite;
  const warnings = network ? clientsIgnoringProxy(candidate) : [];
  if (!baseline || !network === !baseline.suite.network) return warnings;
  const message = `The ${network ? "baseline" : "candidate"}'s suite has no network, so that side can reach any host, and its tools really run.`;
  return [...warnings, { code: "one-sided-network", message }];
}

/** A provider's host, a base URL as SDKs take it, or the path of a model call. */
const MODEL_ADDRESS =
  /(?<=["'`])https?:\/\/(?:(?:api\.(?:openai|anthropic)\.com|generativelanguage\.googleapis\.com)[^\s"'`]*|[^\s"'`]{1,200}\/(?:v1\/?|chat\/completions|v1\/responses))(?=["'`])/g;
/** After these an address is only the default for a base URL from the environment. */
const AS_DEFAULT = /\b(?:env|environ|getenv)\b/;

/** Without `network`, only the calls that follow a base URL from the environment are recorded. */
export function fixedAddresses(baseline: Version, candidate: Version): Warning[] {
  if (candidate.suite.network) return [];
  const changed = changedFiles(baseline, candidate).filter((file) => !candidate.dataFiles.includes(file));
  const addressesIn = (version: Version, file: string): string[] =>
    (agentCode(version).has(file) ? textOf(version, file).split("\n") : [])
      .filter((line) => !AS_DEFAULT.test(line))
      .flatMap((line) => line.match(MODEL_ADDRESS) ?? []);
  const known = new Set(changed.flatMap((file) => addressesIn(baseline, file)));
  const files = changed.filter((file) => addressesIn(candidate, file).some((address) => !known.has(address)));
  if (files.length === 0) return [];
  const message = `The change writes what looks like a model's address into ${someOf(files)}. Calls to it are not recorded, so cost and steps may leave them out. Read the base URL from the environment, or add network to the suite.`;
  return [{ code: "fixed-address", message }];
}
