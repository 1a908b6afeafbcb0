function checkCounts(n: number, c: number, k: number): void {
  if (![n, c, k].every(Number.isInteger) || c < 0 || c > n || k < 1 || k > n) {
    throw new RangeError(`Needs whole numbers with 0 <= c <= n and 1 <= k <= n, but got n = ${n}, c = ${c}, k = ${k}.`);
  }
}

/**
 * The chance that k trials all pass, estimated without bias from c passes in n trials: C(c,k) / C(n,k).
 * Yao et al. 2024, "τ-bench".
 */
export function passHatK(n: number, c: number, k: number): number {
  checkCounts(n, c, k);
  if (c < k) return 0;
  let chance = 1;
  for (let i = 0; i < k && c < n; i++) chance *= (c - i) / (n - i);
  return chance;
}

/**
 * The chance that at least one of k trials passes: 1 - C(n-c,k) / C(n,k).
 * Chen et al. 2021, "Evaluating large language models trained on code".
 */
export function passAtK(n: number, c: number, k: number): number {
  checkCounts(n, c, k);
  return 1 - passHatK(n, n - c, k);
}
