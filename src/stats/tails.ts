/** The result of a test in which larger values are worse. */
export interface Tails {
  /** The one-sided p-values. */
  worse: number;
  better: number;
  /** `worse`, counting only half of a tie. It is for choosing what to look into, never for blocking. */
  mid: number;
  /** The real chance that `worse` is at most `level` when nothing changed. A discrete test falls short of `level`. */
  size(level: number): number;
}

export const NO_EVIDENCE: Tails = { worse: 1, better: 1, mid: 0.5, size: () => 0 };
