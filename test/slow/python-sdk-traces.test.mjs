import { join } from "node:path";
import { expect, test } from "vitest";
import { root } from "../support/project.mjs";
import { expectVerdictFrom } from "../support/sdk-rollout.mjs";

test.each([
  ["protobuf", "good"],
  ["protobuf", "bad"],
  ["console", "good"],
  ["lines", "bad"],
])("the Python SDK's %s export of a %s rollout gets the right verdict", (format, change) => {
  const python = process.env.PASSGATE_TEST_PYTHON;
  expect(python, "PASSGATE_TEST_PYTHON must name a Python with test/slow/requirements.txt").toBeDefined();
  return expectVerdictFrom([python, join(root, "test/slow/otel_rollout.py")], format, change);
});
