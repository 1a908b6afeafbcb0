// Runs inside a network namespace: starts the mock of GitHub there, runs act, and prints what happened as JSON.
import { execa } from "execa";
import { mockGitHub } from "./github.mjs";

const { args, comments } = JSON.parse(process.argv[2]);
await execa("ip", ["link", "set", "lo", "up"]);
const github = await mockGitHub();
for (const { body, user } of comments) github.comment(body, user);
const { exitCode, all } = await execa("act", [...args, "--env", `GITHUB_API_URL=${github.url}`], {
  all: true,
  stdin: "ignore",
  reject: false,
});
github.close();
const writes = github.requests.map(({ method }) => method).filter((method) => method !== "GET");
console.log(JSON.stringify({ exitCode, log: all ?? "act is not on PATH", comments: github.comments, writes }));
