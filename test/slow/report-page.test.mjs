import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../support/browser.mjs";
import { HOSTILE, hostileRepository } from "../support/hostile.mjs";
import { project } from "../support/project.mjs";
import { recorded, skipsPolicy } from "../support/recorded.mjs";
import { otlpLines, rollout } from "../support/traffic.mjs";

let browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());

/** Opens a report. The test fails if the page logs an error or asks for anything but itself. */
async function open(file, options) {
  const page = await browser.newPage(options);
  const url = pathToFileURL(file).href;
  const problems = [];
  page.on("console", (message) => problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("request", (request) => request.url() === url || problems.push(request.url()));
  onTestFinished(() => expect(problems).toEqual([]));
  await page.goto(url);
  return page;
}

const lines = (page) => page.locator("#lines [role=rowheader] button");
const overflow = (page) =>
  page.evaluate(() =>
    [document.documentElement, document.querySelector("dialog")].some((one) => one.scrollWidth > one.clientWidth),
  );

test("the demo's report filters to the regressed cases and shows where two runs part, by keyboard", async () => {
  const folder = project();
  expect((await folder.passgate(["demo", "--out", "out"])).exitCode).toBe(0);
  const page = await open(folder.path("out/blocked/report.html"));
  expect(await page.locator("h1").textContent()).toMatch(/Blocked.*search_policies is skipped/);
  expect(await page.locator("h2").allTextContents()).toEqual([
    "Changes",
    "Failures by cause",
    "Reliability",
    "Distributions",
    "Cases",
  ]);

  const all = await lines(page).count();
  await page.getByRole("radio", { name: /^All/ }).press("ArrowRight");
  expect(await page.getByRole("radio", { name: /^Regressed/ }).isChecked()).toBe(true);
  expect(await lines(page).count()).toBeLessThan(all);

  const name = await lines(page).first().textContent();
  await lines(page).first().press("Enter");
  const pair = page.getByRole("dialog");
  expect(await pair.locator("h2").textContent()).toContain(name);
  expect(await pair.locator(".differs").count()).toBe(2);
  expect(await pair.locator("[data-side=baseline] .timeline").textContent()).toContain("search_policies");
  expect(await pair.locator("[data-side=candidate] .tool .name").allTextContents()).not.toContain("search_policies");
  expect(await pair.locator("[data-side=candidate] .problems").textContent()).toContain("search_policies is skipped");

  await pair.getByRole("button", { name: "Next case" }).press("Enter");
  expect(await pair.locator("h2").textContent()).toContain(await lines(page).nth(1).textContent());
  await page.setViewportSize({ width: 390, height: 800 });
  expect(await overflow(page)).toBe(false);
  await page.keyboard.press("Escape");
  expect(await page.evaluate(() => document.activeElement.textContent)).toBe(name);
});

test("hostile names and replies are shown as text, and the JUnit file is well formed", async () => {
  const repo = hostileRepository();
  await repo.passgate(["run", "--baseline", "main", "--out", ".passgate/out"]);
  const page = await open(repo.path(".passgate/out/report.html"));
  expect(await lines(page).allTextContents()).toEqual(expect.arrayContaining([HOSTILE[0], HOSTILE[1], HOSTILE[7]]));
  for (const line of await lines(page).all()) {
    await line.click();
    expect(await page.locator("[data-side=baseline] blockquote").last().textContent()).toContain(HOSTILE[7]);
    await page.keyboard.press("Escape");
  }
  expect(await page.evaluate(() => [window.ran, document.querySelectorAll("img, a").length])).toEqual([undefined, 0]);

  const names = await page.evaluate((xml) => {
    const parsed = new DOMParser().parseFromString(xml, "text/xml");
    return [...parsed.querySelectorAll("testcase, parsererror")].map((one) => one.getAttribute("name"));
  }, repo.read(".passgate/out/junit.xml"));
  expect(names).toContain(`${HOSTILE[0]}: pass^1`);
  expect(names).not.toContain(null);
});

test("10,000 runs are drawn a page at a time, and can be searched and filtered by cause", async () => {
  const size = { cases: 625, trials: 8 };
  const folder = project({
    main: recorded(undefined, size),
    new: recorded((run, i) => (i % 25 ? {} : skipsPolicy(run)), size),
  });
  await folder.passgate(["compare", "main", "new", "--out", "out"]);
  const page = await open(folder.path("out/report.html"));
  expect(await page.getByRole("status").textContent()).toBe("Showing 60 of 625");
  await page.getByRole("button", { name: "Show more" }).click();
  expect(await lines(page).count()).toBe(300);
  await page.getByRole("searchbox").fill("CASE-62");
  expect(await lines(page).count()).toBe(6);
  await page.getByRole("button", { name: "search_policies is skipped" }).click();
  expect(await lines(page).count()).toBe(25);
  await lines(page).first().click();
  expect(await page.locator(".story").textContent()).toBe(
    "The paths part at tool call 2: main calls search_policies, new calls refund.",
  );
});

test("a canary's report shows its estimate over time, and follows a dark theme", async () => {
  const folder = project({ traces: otlpLines(rollout(2000)) });
  await folder.passgate(["canary", "traces", "--stable", "v1", "--canary", "v2", "--out", "out"]);
  const page = await open(folder.path("out/report.html"), { colorScheme: "dark" });
  expect(await page.locator("[aria-labelledby=history] figure").first().locator("circle").count()).toBeGreaterThan(3);
  expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe("rgb(15, 18, 23)");
  await lines(page).first().click();
  expect(await page.locator("dialog .track i").count()).toBeGreaterThan(5);
});
