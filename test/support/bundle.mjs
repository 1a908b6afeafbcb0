import { execFileSync } from "node:child_process";

/** Tests run a fresh bundle of the source, so a stale dist/ cannot make them pass. CI checks that dist/ equals it. */
export default function bundle() {
  execFileSync(process.execPath, [".ci/bundle.mjs", ".test-dist"], { stdio: "inherit" });
}
