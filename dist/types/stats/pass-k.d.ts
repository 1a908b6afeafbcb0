/**
 * The chance that k trials all pass, estimated without bias from c passes in n trials: C(c,k) / C(n,k).
 * Yao et al. 2024, "τ-bench".
 */
export declare function passHatK(n: number, c: number, k: number): number;
/**
 * The chance that at least one of k trials passes: 1 - C(n-c,k) / C(n,k).
 * Chen et al. 2021, "Evaluating large language models trained on code".
 */
export declare function passAtK(n: number, c: number, k: number): number;
