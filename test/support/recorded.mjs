/**
 * A results file of `cases` cases by `trials` trials in two categories. Every run passes, at about a cent, unless
 * `change` returns other fields for it.
 */
export function recorded(change = () => ({}), { cases = 12, trials = 8 } = {}) {
  const lines = [];
  for (let index = 0; index < cases; index++) {
    for (let trial = 0; trial < trials; trial++) {
      const run = {
        case: `case-${index}`,
        category: index % 2 ? "late" : "damaged",
        trial,
        checks: { outcome: true, "must_call:search_policies": true },
        cost: 0.01 + 0.0002 * ((index + 3 * trial) % 7),
        steps: 4 + (trial % 3),
        tools: ["get_order", "search_policies", "refund"],
      };
      lines.push(`${JSON.stringify({ ...run, ...change(run, index) })}\n`);
    }
  }
  return lines.join("");
}

export const dearer = (factor) => (run) => ({ cost: run.cost * factor });

export const skipsPolicy = ({ trial }) =>
  trial % 4 ? {} : { checks: { outcome: true, "must_call:search_policies": false }, tools: ["get_order", "refund"] };

export const together =
  (...changes) =>
  (run, index) =>
    Object.assign({}, ...changes.map((change) => change(run, index)));
