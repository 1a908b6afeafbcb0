// Works out from a project's files how its agent is installed and called.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { isRecord, tryJson } from "../input/json.js";

export interface Project {
  kind: "python" | "module" | "command";
  setup: string | undefined;
  secrets: string[];
}

/** For each language, its manifests and lockfiles, the most telling first, and how each is installed. */
const INSTALLS = {
  python: {
    "uv.lock": "uv sync --frozen",
    "poetry.lock": "poetry install",
    "requirements.txt": "pip install -r requirements.txt",
    "pyproject.toml": "pip install -e .",
    "setup.py": "pip install -e .",
  },
  module: {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install",
    "package-lock.json": "npm ci",
    "package.json": "npm install",
  },
};
const MANIFESTS = { python: ["requirements.txt", "pyproject.toml", "setup.py"], module: ["package.json"] };
const KEYS = { OPENAI_API_KEY: /openai/i, ANTHROPIC_API_KEY: /anthropic|claude-agent/i };

/** `folder` is the suite's, and `root` the repository's. The nearest project wins, then the one that uses a model. */
export function projectAt(folder: string, root: string): Project {
  const folders = [folder];
  for (let last = folder; last.length > root.length; folders.push(last)) last = dirname(last);
  for (const home of folders) {
    const [found] = (["python", "module"] as const)
      .flatMap((kind) => projectIn(kind, home, folders) ?? [])
      .sort((a, b) => b.secrets.length - a.secrets.length);
    if (found) return found;
  }
  const names = folders.flatMap((each) => readdirSync(each));
  const has = (ending: RegExp): boolean => names.some((name) => ending.test(name));
  return { kind: has(/\.py$/) ? "python" : has(/\.[cm]?[jt]s$/) ? "module" : "command", setup: undefined, secrets: [] };
}

function projectIn(kind: keyof typeof INSTALLS, home: string, folders: string[]): Project | undefined {
  const manifests = MANIFESTS[kind].map((name) => join(home, name)).filter(existsSync);
  if (manifests.length === 0) return undefined;
  const text = manifests.map((path) => readFileSync(path, "utf8")).join("\n");
  // A workspace keeps its lockfile above its packages.
  const [install] = Object.entries(INSTALLS[kind]).flatMap(([name, command]) =>
    (/lock/.test(name) ? folders.slice(folders.indexOf(home)) : [home])
      .filter((each) => existsSync(join(each, name)))
      .map((each) => ({ command, place: each })),
  );
  const manifest = tryJson(text.trim());
  const builds = isRecord(manifest) && isRecord(manifest.scripts) && "build" in manifest.scripts;
  const inFolder = (place: string, command: string): string => {
    const path = relative(folders[0] ?? "", place);
    return path ? `(cd ${path} && ${command})` : command;
  };
  return {
    kind,
    setup:
      install &&
      [inFolder(install.place, install.command), ...(builds ? [inFolder(home, "npm run build")] : [])].join(" && "),
    secrets: Object.entries(KEYS).flatMap(([key, sdk]) => (sdk.test(text) ? key : [])),
  };
}
