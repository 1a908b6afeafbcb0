import { Block, runsOf } from "./block.js";
import { couldHide, type Exam, examineAll, hasRejected, spend } from "./exam.js";
import { type Ledger, type Procedure, requestsFor } from "./ledger.js";
import { type Look, ruleOutZ, suspects } from "./looks.js";
import { spendMetric } from "./metric.js";
import { type CaseScope, grouped } from "./scope.js";
import type { Rules } from "./settings-schema.js";
import type { Context } from "./tests.js";

export interface Walk {
  ledger: Ledger;
  rules: Rules;
  /** The overall scope, if there is one, comes first. */
  scopes: readonly CaseScope[];
  looks: readonly Look[];
  /** The index of the first trial that counts. */
  offset: number;
  /** Whether the evidence settles the verdict by something other than a test. */
  settled(blocks: readonly Block[]): boolean;
}

export interface Findings {
  /** Each scope at its latest look. */
  exams: Exam<CaseScope>[];
  context: Context;
  looks: number;
}

export function contextOf(blocks: readonly Block[], rules: Rules): Context {
  return { rules, spend: spendMetric(runsOf(blocks)), repeated: true };
}

/**
 * Takes scopes through the looks for as long as they are in doubt.
 *
 * A scope's test at a look always reads the same trials, whatever led to their being run, and has a level of its
 * own. So no choice of what to run next, or of when to stop, can add false blocks.
 */
export function* walk({ ledger, rules, scopes, looks, offset, settled }: Walk): Procedure<Findings> {
  const end = (look: number): number => offset + (looks[look]?.trials ?? 0);
  const built = looks.map(() => new Map<string, Block>());
  const blockOf = (id: string, look: number): Block => {
    const block =
      built[look]?.get(id) ??
      Block.ofTrials(
        id,
        ledger.runs("baseline", id, offset, end(look)),
        ledger.runs("candidate", id, offset, end(look)),
      );
    built[look]?.set(id, block);
    return block;
  };
  const depths = new Map<string, number>();
  const depthOf = ({ cases }: CaseScope): number =>
    cases.reduce((least, id) => Math.min(least, depths.get(id) ?? -1), looks.length);
  const latest = new Map<CaseScope, { exam: Exam<CaseScope>; look: number }>();
  let context: Context | undefined;

  for (let next = scopes; ; ) {
    const targets = new Map(next.flatMap((scope) => deeper(scope, depthOf(scope) + 1, depths)));
    const wanted = [...targets].flatMap(([id, look]) => requestsFor(id, end(look - 1), end(look)));
    yield wanted;
    const complete = ledger.has(wanted);
    for (const [id, look] of targets) depths.set(id, look);
    const blocks = [...depths].map(([id, look]) => blockOf(id, look));
    context ??= contextOf(blocks, rules);

    // A look cut short is not one of those planned, so it gets no budget. The first is still shown.
    const counts = complete || ledger.missing(wanted).length === 0;
    const due = scopes.filter((scope) => depthOf(scope) > (latest.get(scope)?.look ?? -1));
    for (const [look, some] of grouped(counts || latest.size === 0 ? due : [], depthOf)) {
      const overall = [...latest.values()].find(({ exam }) => exam.scope.kind === "overall")?.exam;
      const exams = examineAll(some, ({ cases }) => cases.map((id) => blockOf(id, look)), context, overall);
      const budget = rules.falseBlocks * (looks[look]?.share ?? 0);
      // Only at the first look are all scopes sure to be examined, so only there may one use what another cannot.
      if (counts) for (const family of look === 0 ? [exams] : exams.map((exam) => [exam])) spend(family, budget);
      for (const exam of exams) latest.set(exam.scope, { exam, look });
    }

    const states = [...latest.values()];
    const done = !complete || states.some(({ exam }) => hasRejected(exam)) || settled(blocks);
    next = done ? [] : mostInDoubt(states, looks, rules);
    if (next.length === 0) {
      const deepest = states.reduce((most, { look }) => Math.max(most, look), 0);
      return { exams: states.map(({ exam }) => exam), context, looks: deepest + 1 };
    }
  }
}

function deeper({ cases }: CaseScope, look: number, depths: Map<string, number>): [string, number][] {
  return cases.filter((id) => (depths.get(id) ?? -1) < look).map((id) => [id, look]);
}

/**
 * The scopes to run further. Cases, categories and the whole suite take turns, the kind with the strongest suspect
 * first: if that one blocks, the trials of the others are saved, and if not, they lose nothing.
 */
function mostInDoubt(states: { exam: Exam<CaseScope>; look: number }[], looks: readonly Look[], rules: Rules) {
  const doubted = states.flatMap(({ exam, look }) => {
    const { doubt } = looks[look] ?? {};
    if (!doubt || look === looks.length - 1) return [];
    const ps = suspects(exam, doubt).map(({ tails }) => tails.mid);
    const { scope } = exam;
    if (scope.kind === "overall" && (couldHide(exam.blocks, ruleOutZ(looks.length)) ?? 0) >= rules.ruleOut)
      ps.push(0.05);
    return ps.length > 0 ? [{ scope, p: Math.min(...ps) }] : [];
  });
  const [strongest] = doubted.toSorted((a, b) => a.p - b.p);
  return doubted.map(({ scope }) => scope).filter(({ kind }) => kind === strongest?.scope.kind);
}
