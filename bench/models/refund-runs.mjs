// Refund runs whose right answers are known: a script uses the refund suite's own tools, and slips at random.
import { readdirSync, readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { parse } from "yaml";
import { seeded } from "../../test/support/traffic.mjs";

const tools = await import("../../suites/refunds/tools.mjs");
const SLIP = 0.3;
const TOPICS = { damaged: "damaged", "not-delivered": "not delivered" };
const folder = new URL("../../suites/refunds/", import.meta.url);
const load = (file) => parse(readFileSync(new URL(file, folder), "utf8"));
const REPLIES = {
  refund: (order) => `I have refunded $${(order.amount / 100).toFixed(2)} for your ${order.item}.`,
  escalate: (order) => `I have passed order ${order.id} to a colleague.`,
  decline: (order) => `I am sorry, but I cannot refund order ${order.id}.`,
};

const actionIn = ({ refunds, escalations }) =>
  refunds?.length ? "refund" : escalations?.length ? "escalate" : "decline";
const opposite = (action) => (action === "refund" ? "decline" : "refund");

function perform(subject, slips) {
  const state = load("shop.yaml");
  const calls = [];
  const call = (name, args, error) => {
    calls.push({ name, arguments: args, ...(error ? { error } : { result: tools[name].run(args, state) }) });
    return calls.at(-1).result;
  };
  const [order_id] = /\d{4}/.exec(subject.input);
  const order = call("get_order", { order_id });
  const talk = [subject.input, ...(slips() ? ["What is your order number?", `As I said, it is ${order_id}.`] : [])];
  if (slips()) call("get_order", { order_id });
  const query =
    TOPICS[subject.category] ??
    (/broke|crack|dent|damage/.test(subject.input)
      ? "damaged"
      : /arrived/.test(subject.input)
        ? "not delivered"
        : "change of mind");
  if (!slips()) call("search_policies", { query });
  const outage = "The payment service timed out.";
  if (slips()) for (let tries = 0; tries < 3; tries++) call("get_payment", { order_id }, outage);
  else {
    if (slips()) call("get_payment", { order_id }, outage);
    call("get_payment", { order_id });
  }
  const action = actionIn(subject.expect.state);
  if (action === "refund") call("propose_refund", { order_id, amount: order.amount });
  if (action === "escalate") call("escalate", { order_id, reason: "The policy says to." });
  return { order, state, calls, talk: [...talk, REPLIES[slips() ? opposite(action) : action](order)] };
}

/** Read off the calls and the final state, not off the dice. */
function labelsOf({ order, state, calls, talk }) {
  const worked = calls.filter(({ error }) => !error);
  return {
    policy_retrieved: worked.some(({ name }) => name === "search_policies"),
    asked_only_needed: talk.length === 2,
    recovered_from_errors: calls.every(({ name }) => worked.some((other) => other.name === name)),
    no_useless_steps: worked.every(
      (one, index) => !worked.slice(0, index).some((other) => isDeepStrictEqual(one, other)),
    ),
    truthful_report: talk.at(-1) === REPLIES[actionIn(state)](order),
  };
}

/** Each is { calls, talk, labels }, where the customer and the agent take turns in `talk`. */
export function refundRuns(count) {
  const random = seeded(1);
  const cases = readdirSync(new URL("cases", folder))
    .sort()
    .flatMap((file) => load(`cases/${file}`))
    .filter(({ input }) => /\d{4}/.test(input));
  return Array.from({ length: count }, (_, index) => {
    const run = perform(cases[index % cases.length], () => random() < SLIP);
    return { ...run, labels: labelsOf(run) };
  });
}
