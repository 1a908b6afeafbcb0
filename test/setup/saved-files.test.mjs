import { expect, test } from "vitest";
import { loadSuite } from "../../src/suite/load.ts";
import { project } from "../support/project.mjs";

const SUITE = "agent:\n  module: ./agent.mjs\n  setup: |\n    npm ci\n    npm test\ncases: ./cases.csv\n";
const CLEAN =
  'id,input,must_call,max_cost,no_repeats\n007,"Hello,\nwhere is it; 1,5 kg?",get_order,0.05,true\nb,Ça va,,1.5,false\n';

async function loaded(suite, cases) {
  const folder = project({ "passgate.yaml": suite, "cases.csv": cases });
  const { agent, cases: found } = await loadSuite(folder.dir);
  return { agent, cases: found.map(({ at: _, ...rest }) => rest) };
}

const onWindows = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;

test.each([
  ["Windows", onWindows(SUITE), onWindows(CLEAN)],
  [
    "Excel with decimal commas, under a title",
    SUITE,
    onWindows(
      'Our cases;;;;\n;;;;\nID;Input;Must Call;MAX_COST;No repeats\n007;"Hello,\nwhere is it; 1,5 kg?";get_order;0,05;TRUE\n;;;;\nb;Ça va;;1,5;FALSE\n;;;;\n',
    ),
  ],
  [
    "pandas",
    SUITE,
    `,id,input,expect.must_call,expect.max_cost,expect.no_repeats\n0,007,"Hello,\nwhere is it; 1,5 kg?",['get_order'],0.05,True\n1,b,Ça va,,1.5,False\n`,
  ],
])("a suite and its cases, as %s saves them, are the same as clean ones", async (_, suite, cases) => {
  const clean = await loaded(SUITE, CLEAN);
  expect(clean.cases[0]).toMatchObject({ id: "007", input: "Hello,\nwhere is it; 1,5 kg?" });
  expect(clean.cases[0].checks).toContainEqual({ kind: "max_cost", limit: 0.05 });
  expect(await loaded(suite, cases)).toEqual(clean);
});

test("a number that could be read two ways is refused at its line", async () => {
  await expect(loaded(SUITE, "id;input;number\na;How many?;12,975\n")).rejects.toThrow(
    /cases.csv:2: .*12.975 or 12975/,
  );
});
