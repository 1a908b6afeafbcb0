import { marked } from "marked";
import { expect, test } from "vitest";
import { github, runAction } from "../support/action.mjs";
import { hostileRepository } from "../support/hostile.mjs";

const tagsIn = (text) => [...new Set(Array.from(text.matchAll(/<([a-z][\w-]*)/gi), ([, tag]) => tag))];

test("users' text stays text in the comment, the summary, the log, the page and JUnit", async () => {
  const repo = hostileRepository();
  const api = await github();
  const { log, commands, summary, outputs } = await runAction(repo, api, { baseline: "main", out: ".passgate/out" });
  const [page, junit] = ["report.html", "junit.xml"].map((file) => repo.read(`.passgate/out/${file}`));
  const [comment] = api.comments[0].body.split("\n\n<sub>");
  expect(outputs.status).toBe("regression");
  for (const text of [log, comment, summary, page, junit]) expect(text.indexOf("\u001b")).toBe(-1);

  for (const markdown of [comment, summary]) {
    const rendered = marked.parse(markdown);
    const own = ["p", "strong", "code", "ul", "li", "table", "thead", "tbody", "tr", "th", "td", "details", "summary"];
    expect(tagsIn(rendered).filter((tag) => !own.includes(tag))).toEqual([]);
    // GitHub looks for mentions, references, emoji and formulas everywhere but in code.
    expect(rendered.replace(/<code>.*?<\/code>/g, "").replace(/&#\d+;/g, "")).not.toMatch(/@someone|#12|:tada:|\$x/);
    const decoded = rendered.replace(/&#(\d+);/g, (_, code) => String.fromCodePoint(code));
    for (const name of ["a|b \\| c", "`x` ``y", "</script><script>window.ran=1</script>"]) {
      expect(decoded).toContain(`<td><code>${name}</code> (1 case)</td>`);
    }
    expect(markdown).not.toContain("own words");
  }

  const foreign = commands.filter((line) => !/^::(add-mask::|error title=passgate|error::Blocked)/.test(line));
  expect(foreign).toEqual([]);
  expect(log).not.toContain("##[");

  expect(page.match(/<script|<img/g)).toEqual(["<script", "<script"]);
  expect(tagsIn(junit.replace(/<!\[CDATA\[.*?\]\]>/g, "")).sort()).toEqual(
    ["failure", "skipped", "system-out", "testcase", "testsuite", "testsuites"].filter((tag) =>
      junit.includes(`<${tag}`),
    ),
  );
});
