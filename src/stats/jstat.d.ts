declare module "jstat" {
  const jStat: {
    normal: { cdf(x: number, mean: number, sd: number): number };
    gamma: { cdf(x: number, shape: number, scale: number): number };
    studentt: { inv(p: number, df: number): number };
    combinationln(n: number, k: number): number;
  };
  export default jStat;
}
