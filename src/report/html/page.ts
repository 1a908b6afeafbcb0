import { hash } from "node:crypto";
import { dirname } from "node:path";
import type { Verdict } from "../../compare/verdict.js";
import { excerpt } from "../../input/plain.js";
import type { RunLists } from "../../runs/run-list.js";
import { cautions, checklist, notes } from "../cautions.js";
import { changesPhrase } from "../changes.js";
import { named, unformatted } from "../document.js";
import { headline } from "../headline.js";
import { sideNames } from "../metrics.js";
import { differencePhrase } from "../replay.js";
import { reproduce, spending, tellingCase } from "../summary.js";
import { overview } from "../tables.js";
import { TOOL_USE_LEAD, toolUseTable } from "../tool-use.js";
import { list, phrase, section, table } from "./blocks.js";
import { causesSection } from "./causes.js";
import { changesSection } from "./changes.js";
import { distributionsSection } from "./distributions.js";
import { assets, pageHtml } from "./frame.js";
import { gridData } from "./grid.js";
import type { GridData } from "./grid-data.js";
import { legend } from "./legend.js";
import { looksSection } from "./looks.js";
import { type Content, html, Markup } from "./markup.js";
import { reliabilitySection } from "./reliability.js";
import type { TracesFile } from "./timelines.js";

const MOST_REMARKS = 200;
const MOST_CATEGORIES = 100;
const STYLES = ["report.css", "report-charts.css", "report-grid.css", "report-pair.css", "report-prompts.css"];
const SIGNS = { pass: "✓", regression: "✗", inconclusive: "?" };

function header(verdict: Verdict, { lines }: GridData): Content {
  const { word, sentence, aside } = headline(verdict);
  const { baseline, candidate } = sideNames(verdict);
  const [opening, ...rest] = sentence;
  const capitalised =
    typeof opening === "string" ? [opening.replace(/^(?!pass)./, (c) => c.toUpperCase()), ...rest] : sentence;
  const example = tellingCase(verdict);
  const first = Math.max(
    0,
    lines.findIndex(({ id, name }) => (id ?? name) === example),
  );
  const line = verdict.status === "regression" ? lines[first] : undefined;
  return html`<header class="${verdict.status}">
<p class="context"><b>passgate</b>${verdict.suite && html`<span>${excerpt(verdict.suite.name)}</span>`}<span>${baseline} → ${candidate}</span></p>
<h1><span class="verdict"><span aria-hidden="true">${SIGNS[verdict.status]}</span> ${word}</span> ${phrase(capitalised)}</h1>
<p class="aside">${phrase(aside)} ${!verdict.skipped && spending(verdict)}</p>
${verdict.changes && html`<p class="aside">${phrase(changesPhrase(verdict, 10))}</p>`}
${list(cautions(verdict, MOST_REMARKS), "cautions")}
${line && html`<p class="next"><button type="button" data-line="${first}">Compare two runs${lines.length > 1 && html` of ${phrase([named(line.name)])}`}</button><span>${phrase(reproduce(verdict))}</span></p>`}
</header>`;
}

function differencesSection(verdict: Verdict): Content {
  const differences = (verdict.replay?.differences ?? []).map((one) => differencePhrase(one, verdict));
  return section(
    "differences",
    "Where the requests first differ",
    "Each trial was answered from a recording of the baseline up to this request, and by the model from there on.",
    list(differences, "notes"),
  );
}

function gridSection({ noun, lines }: GridData): Content {
  return section(
    "runs",
    noun === "case" ? "Cases" : "Runs",
    `One square is one run. Choose a ${noun} or a square to see two runs side by side.`,
    lines.length > 0 && html`<div id="grid"><noscript>This part needs JavaScript.</noscript></div>`,
  );
}

/** One self-contained page. It may run no script but its own. */
export async function verdictHtml(verdict: Verdict, runs: RunLists, tracesFile: TracesFile): Promise<string> {
  const data = await gridData(verdict, runs, tracesFile);
  // A browser hashes the script after turning every line end into a line feed.
  const script = assets("report.browser.js").replaceAll("\r\n", "\n");
  const prompts =
    typeof tracesFile === "string" &&
    verdict.changes?.some(({ kind }) => kind === "prompt") &&
    (await import("./prompts.js")).promptsSection(verdict, dirname(tracesFile));
  const { head, rows } = overview(verdict);
  const { word, sentence } = headline(verdict);
  const body = html`${header(verdict, data)}
<main>
${rows.length > 0 && [table({ head, rows: rows.slice(0, MOST_CATEGORIES) }, "The main figures"), legend(verdict)]}
${list(checklist(verdict, true), "claims", "What a pass needs")}
${list(notes(verdict).slice(0, MOST_REMARKS), "notes", "Worth knowing")}
${changesSection(verdict)}
${section("tools", "Tool use", TOOL_USE_LEAD, verdict.toolUse && table(toolUseTable(verdict), "Tool use"))}
${prompts}
${differencesSection(verdict)}
${looksSection(verdict)}
${causesSection(verdict, runs)}
${reliabilitySection(verdict, runs)}
${distributionsSection(verdict, runs)}
${gridSection(data)}
</main>
<dialog aria-labelledby="pair-title"></dialog>
<script type="application/json" id="data">${new Markup(JSON.stringify(data).replaceAll("<", "\\u003c"))}</script>
<script>${new Markup(script)}</script>`;
  return pageHtml({
    title: excerpt(`${word}: ${unformatted(sentence)}`, 100),
    css: assets(...STYLES),
    allow: `script-src 'sha256-${hash("sha256", script, "base64")}'`,
    body,
  });
}
