const GRID = 80;

/** Slopes of the logistic curve, in log odds over the whole range that is searched. */
const SLOPES = [6, 9, 14, 20, 30, 50, 100];

/**
 * The size between `least` and `most` at which `succeeds` is true with chance `target`, or undefined if not even
 * `most` is enough. Each of the `tries` is made at the best estimate so far of a logistic curve in the logarithm of
 * the size (Watson and Pelli 1983), which needs far fewer than measuring the chance at each of several sizes.
 */
export function thresholdOf(
  succeeds: (size: number) => boolean,
  { least, most, target, tries }: { least: number; most: number; target: number; tries: number },
): number | undefined {
  const sizeAt = (place: number): number => least * (most / least) ** place;
  const odds = Math.log(target / (1 - target));
  const curves = SLOPES.flatMap((slope) =>
    Array.from({ length: 1.2 * GRID }, (_, i) => ({
      place: i / GRID,
      slope,
      weight: 1 / (1.2 * GRID * SLOPES.length),
    })),
  );
  let estimate = 0.6;
  for (let i = 0; i < tries; i++) {
    const tried = Math.min(1, estimate);
    const success = succeeds(sizeAt(tried));
    let total = 0;
    for (const curve of curves) {
      const chance = 0.005 + 0.99 / (1 + Math.exp(-odds - curve.slope * (tried - curve.place)));
      curve.weight *= success ? chance : 1 - chance;
      total += curve.weight;
    }
    estimate = 0;
    for (const curve of curves) {
      curve.weight /= total;
      estimate += curve.weight * curve.place;
    }
  }
  return estimate <= 1 ? sizeAt(estimate) : undefined;
}
