// Draws docs/comment.png from the Markdown of the demo's blocked change. Needs Chromium and an emoji font.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { marked } from "marked";
import { launchChromium } from "../test/support/browser.mjs";

const STYLE = `
  body { width: 860px; margin: 0; padding: 8px; background: #fff; color: #1f2328; font: 14px/1.5 "Liberation Sans", Arial, sans-serif }
  header, main { padding: 8px 16px; border: 1px solid #d1d9e0 }
  header { border-bottom: 0; border-radius: 6px 6px 0 0; background: #f6f8fa; color: #59636e }
  main { padding-block: 2px; border-radius: 0 0 6px 6px }
  b { color: #1f2328 }
  code { padding: .2em .4em; border-radius: 6px; background: #eff1f3; font-size: 85% }
  table { border-collapse: collapse }
  th, td { padding: 6px 13px; border: 1px solid #d1d9e0 }
  tbody tr:nth-child(even) { background: #f6f8fa }
  details { margin-bottom: 14px }`;

const out = mkdtempSync(join(tmpdir(), "passgate-picture-"));
execFileSync(process.execPath, [join(process.env.PASSGATE_DIST ?? "dist", "cli.js"), "demo", "--out", out], {
  stdio: "ignore",
});
const comment = marked.parse(readFileSync(join(out, "blocked", "report.md"), "utf8"));
rmSync(out, { recursive: true });

const browser = await launchChromium();
const page = await browser.newPage({ deviceScaleFactor: 2 });
await page.setContent(
  `<!doctype html><style>${STYLE}</style><header><b>passgate</b> commented</header><main>${comment}</main>`,
);
await page.locator("body").screenshot({ path: "docs/comment.png" });
await browser.close();
