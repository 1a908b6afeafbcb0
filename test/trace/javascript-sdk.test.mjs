import { join } from "node:path";
import { test } from "vitest";
import { root } from "../support/project.mjs";
import { expectVerdictFrom } from "../support/sdk-rollout.mjs";

test.each([
  ["json", "good"],
  ["protobuf", "good"],
  ["protobuf with lengths", "bad"],
  ["console", "bad"],
])("the JavaScript SDK's %s export of a %s rollout gets the right verdict", (format, change) =>
  expectVerdictFrom([process.execPath, join(root, "test/support/otel-rollout.mjs")], format, change),
);
