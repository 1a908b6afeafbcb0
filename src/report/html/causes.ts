import type { Verdict } from "../../compare/verdict.js";
import { counted } from "../../input/plain.js";
import { whole } from "../../input/whole.js";
import { bySide, isFault, SIDES, weightOf } from "../../runs/run.js";
import { eachAlike, type RunList, type RunLists } from "../../runs/run-list.js";
import { named, type Phrase } from "../document.js";
import { percent } from "../figures.js";
import { failureOf, isCheck, overallRow, sideNames } from "../metrics.js";
import { mostUrgentFirst, urgency } from "../tables.js";
import { phrase, section } from "./blocks.js";
import { CRASH, causesOf, UNEXPLAINED } from "./grouping.js";
import { type Content, extent, html } from "./markup.js";

const MOST_CAUSES = 25;

export function causeInWords(cause: string): Phrase {
  if (cause === CRASH) return ["the agent crashed or timed out"];
  return cause === UNEXPLAINED ? ["failed, with no check named"] : failureOf(cause);
}

interface Failures {
  count: number;
  /** The runs that could have failed so: those in which the check was decided. */
  of: number;
  share: number;
}

function failures(cause: string, runs: RunList, held: number | null | undefined): Failures {
  const isOfAll = cause === CRASH || cause === UNEXPLAINED;
  const tally = { count: 0, of: 0, failed: 0, weight: 0 };
  eachAlike(runs, (run, count) => {
    const passed = isOfAll ? !causesOf(run).includes(cause) : run.checks?.[cause];
    if (isFault(run) || typeof passed !== "boolean") return;
    const weight = count * weightOf(run);
    tally.of += count;
    tally.weight += weight;
    tally.count += passed ? 0 : count;
    tally.failed += passed ? 0 : weight;
  });
  // The verdict's own figure where there is one, so that the page never gives two for one failure.
  const share = typeof held === "number" ? 1 - held : tally.failed / tally.weight || 0;
  return { count: tally.count, of: tally.of, share };
}

/** Where the verdict flags the check most, since the headline may give that share and not the overall one. */
function worstCategory(cause: string, { rows }: Verdict, overall: number): Content {
  const [row] = mostUrgentFirst(
    rows.filter((one) => one.scope === "category" && isCheck(one) && one.metric === cause && urgency(one) < 2),
  );
  if (!row?.runs || row.candidate === null || percent(1 - row.candidate) === percent(overall)) return false;
  return html`<small>In ${phrase([named(row.name ?? "")])}: ${percent(1 - row.candidate)} of ${counted(row.runs.candidate, "run")}</small>`;
}

export function causesSection(verdict: Verdict, runs: RunLists): Content {
  const seen = new Map<string, number>();
  for (const side of SIDES) {
    eachAlike(runs[side], (run, count) => {
      for (const cause of causesOf(run)) seen.set(cause, (seen.get(cause) ?? 0) + count);
    });
  }
  const causes = [...seen]
    .sort(([, a], [, b]) => b - a)
    .slice(0, MOST_CAUSES)
    .map(([cause]) => {
      const row = overallRow(verdict, "check", cause);
      return { cause, ...bySide((side) => failures(cause, runs[side], row?.[side])) };
    })
    .sort((a, b) => b.candidate.share - a.candidate.share || b.baseline.share - a.baseline.share);
  const all = causes.flatMap((cause) => SIDES.map((side) => cause[side]));
  const longest = Math.max(...all.map(({ share }) => share));
  const names = sideNames(verdict);
  const items = causes.map(({ cause, ...sides }) => {
    const bars = SIDES.map((side) => {
      const { count, of, share } = sides[side];
      return html`<span class="quiet">${names[side]}</span><span><i class="bar ${side}" style="width:${extent(share / longest || 0)}"></i></span>
<span class="figures">${of === 0 ? "not checked" : html`${percent(share)} <span class="quiet">(${whole(count)} of ${counted(of, "run")})</span>`}</span>`;
    });
    return html`<li><div><button type="button" class="link" data-cause="${JSON.stringify(cause)}">${phrase(causeInWords(cause))}</button>
${worstCategory(cause, verdict, sides.candidate.share)}</div><div class="shares">${bars}</div></li>`;
  });
  const isWeighted = all.some(({ count, of, share }) => of > 0 && percent(count / of) !== percent(share));
  const weighting =
    verdict.mode === "canary"
      ? " A sampled run stands for several, so a share can differ from its count."
      : " Each case that both sides have counts once, however often it ran, so a share can differ from its count.";
  return section(
    "causes",
    "Failures by cause",
    `Each share is of the runs that were checked for it. A run can fail for several causes. Choose one to see where it occurs.${isWeighted ? weighting : ""}`,
    causes.some(({ cause }) => cause !== UNEXPLAINED) && html`<ul class="card causes">${items}</ul>`,
  );
}
