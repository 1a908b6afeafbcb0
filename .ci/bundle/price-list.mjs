// The price list is a literal of 600 KB in its library's source. As JSON, the library loads in 31 ms and not 50.
import { deepStrictEqual } from "node:assert";
import { readFileSync } from "node:fs";

export const priceListAsJson = {
  name: "price-list-as-json",
  setup(build) {
    build.onLoad({ filter: /genai-prices\/dist\/index\.js$/ }, ({ path }) => {
      const source = readFileSync(path, "utf8");
      const [literal] = /(?<=^const \w+ = )\[\n.*?\n\]/s.exec(source) ?? [];
      if (!literal) throw new Error(`${path} no longer begins with its list.`);
      const list = new Function(`return ${literal}`)();
      const json = JSON.stringify(list);
      deepStrictEqual(JSON.parse(json), list);
      return { contents: source.replace(literal, () => `JSON.parse(${JSON.stringify(json)})`) };
    });
  },
};
