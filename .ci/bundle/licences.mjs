import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Writes the licence of every package that has a file among `inputs`. */
export function writeLicences(root, outdir, inputs) {
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []));
  const notices = [...folders].map((folder) => {
    const read = (file) =>
      readFileSync(join(root, folder, file), "utf8")
        .replaceAll("\r\n", "\n")
        .trim();
    const { name, version, license, licenses, author } = JSON.parse(read("package.json"));
    const texts = readdirSync(join(root, folder))
      .filter((file) => /^(licen[cs]e|copying|notice)/i.test(file))
      .sort()
      .map(read);
    const kind = license ?? licenses?.[0]?.type;
    if (!kind && texts.length === 0) throw new Error(`${name} states no licence, so it cannot be bundled.`);
    const holder = author ? `, by ${author.name ?? author}` : "";
    const text =
      texts.join("\n\n") || `Published under the ${kind} licence${holder}. The package holds no copy of its text.`;
    return `${name} ${version}${kind ? ` (${kind})` : ""}\n\n${text}\n`;
  });
  writeFileSync(join(outdir, "THIRD-PARTY-LICENSES.txt"), [...new Set(notices)].sort().join(`\n${"-".repeat(80)}\n\n`));
}
