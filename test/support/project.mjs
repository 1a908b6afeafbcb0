import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { onTestFinished } from "vitest";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const dist = join(root, ".test-dist");

/** The environment of a user's terminal, even when the tests themselves run on a GitHub runner. */
export const plainEnv = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(GITHUB_|GIT_(?!SSL)|INPUT_|ACTIONS_|OPENAI_|ANTHROPIC_|OTEL_)/.test(name),
    ),
  ),
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_AUTHOR_NAME: "test",
  GIT_AUTHOR_EMAIL: "test@example.com",
  GIT_COMMITTER_NAME: "test",
  GIT_COMMITTER_EMAIL: "test@example.com",
};

/** A scratch folder holding `files` (path to contents), removed when the test ends. */
export function project(files = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "passgate-test-")));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
  const self = {
    dir,
    path: (file) => join(dir, file),
    read: (file) => readFileSync(join(dir, file), "utf8"),
    readLines: (file) =>
      self
        .read(file)
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
    write(more) {
      for (const [file, contents] of Object.entries(more)) {
        mkdirSync(dirname(join(dir, file)), { recursive: true });
        writeFileSync(join(dir, file), contents);
      }
      return self;
    },
    /** Replaces text in a file, and fails if it is not there. */
    edit(file, from, to) {
      const edited = self.read(file).replace(from, to);
      if (edited === self.read(file)) throw new Error(`${file} does not contain ${from}`);
      return self.write({ [file]: edited });
    },
    /** Copies a folder of this repository in. */
    copy(folder, to = ".") {
      cpSync(join(root, folder), join(dir, to), { recursive: true });
      return self;
    },
    git: (...args) => execFileSync("git", args, { cwd: dir, env: plainEnv, encoding: "utf8", stdio: "pipe" }).trim(),
    commit(message = "change") {
      self.git("add", "-A");
      self.git("commit", "-q", "--allow-empty", "-m", message);
      return self.git("rev-parse", "HEAD");
    },
    /** Runs the real command. Resolves to { exitCode, stdout, stderr } whatever the exit status. */
    passgate: (args, { env, ...options } = {}) =>
      execa(process.execPath, [join(dist, "cli.js"), ...args], {
        cwd: dir,
        reject: false,
        extendEnv: false,
        env: { ...plainEnv, ...env },
        ...options,
      }),
    /** Runs the real command with `--format json`, and adds the parsed `verdict`. */
    async verdict(args, options) {
      const result = await self.passgate([...args, "--format", "json"], options);
      if (!result.stdout) throw new Error(`exit ${result.exitCode} with no verdict:\n${result.stderr}`);
      return { ...result, verdict: JSON.parse(result.stdout) };
    },
  };
  return self.write(files);
}

/** A project that is a git repository, with `files` committed on main. */
export function repository(files = {}) {
  const self = project(files);
  self.git("init", "-q", "-b", "main");
  self.commit("start");
  return self;
}
