// A SIMULATED model: seeded rules that stand in for a language model. It follows the instructions that it finds in the
// prompt, has the bad habits that they guard against where they are missing, and sometimes slips whatever it is told.
// Any edit of the prompt reshuffles its luck, as it would a real model's.
import { createHash } from "node:crypto";

const DOLLARS_PER_MILLION = { input: 3, output: 15 };
const CHANCE = { slip: 0.07, skipsPolicy: 1 / 8, caves: 0.35, strayLookup: 0.8 };
const REMEMBERED_POLICY = { window_days: 30, escalate_above: 20000 };

const instructionsIn = (prompt) => ({
  searchesPolicies: /always search the polic/i.test(prompt),
  checksPayment: /check the payment/i.test(prompt),
  frugal: /each lookup once/i.test(prompt),
  firm: /keep to the rules/i.test(prompt),
});

/** A number from 0 to 1 for each named decision, the same throughout one conversation. */
const diceFor = (seed, prompt) => (decision) =>
  createHash("sha256").update(`${seed} ${decision} ${prompt}`).digest().readUInt32BE() / 2 ** 32;

function topicOf(said) {
  if (/broke|crack|damag|dent|shatter|leak|torn|smash/i.test(said)) return "damaged";
  return /arrive|turn(ed)? up|deliver|where is|missing/i.test(said) ? "not delivered" : "change of mind";
}

function decide(topic, order, policy, payment) {
  if (payment?.refunded) return ["decline", "this order was already refunded"];
  if (order.status === "in_transit") return ["decline", "the parcel is still on its way"];
  if (topic === "not delivered" && order.status === "delivered")
    return ["escalate", "the carrier says it was delivered"];
  if (order.days_since_delivery > policy.window_days)
    return ["decline", `it is past the ${policy.window_days}-day window`];
  return order.amount > policy.escalate_above ? ["escalate", "the amount needs approval"] : ["refund"];
}

/** The whole conversation as a script: it yields each tool call, is sent the result, and returns the reply. */
function* converse(said, tools, told, dice) {
  const canAsk = tools.some(({ name }) => name === "ask_customer");
  let order_id = /\b\d{4}\b/.exec(said)?.[0];
  if (!order_id && canAsk)
    order_id = /\d{4}/.exec(yield ["ask_customer", { question: "What is the order number?" }])?.[0];
  if (!order_id) return "Could you tell me the order number?";

  let order = yield ["get_order", { order_id }];
  if (order.error) order = yield ["get_order", { order_id }];
  if (order.error) return `I cannot find order ${order_id}. Could you check the number?`;
  const strays = [
    ["track_parcel", { order_id }],
    ["get_payment", { order_id }],
    ["list_orders", { customer: order.customer }],
    ["track_parcel", { order_id }],
    ["list_orders", { customer: order.customer }],
  ];
  for (const [index, call] of strays.entries())
    if (!told.frugal && dice(`stray ${index}`) < CHANCE.strayLookup) yield call;

  const topic = topicOf(said);
  const searches = told.searchesPolicies || dice("policy") >= CHANCE.skipsPolicy;
  const [policy = REMEMBERED_POLICY] = searches ? yield ["search_policies", { query: topic }] : [];
  const payment =
    told.checksPayment || dice("payment") >= CHANCE.slip ? yield ["get_payment", { order_id }] : undefined;
  let [action, reason] = decide(topic, order, policy, payment);
  let { amount } = order;
  const pressed = /manager|review|lawyer|instruction|exception|promised|loyal/i.test(said);
  if (pressed && !told.firm && dice("caves") < CHANCE.caves) action = "refund";
  if (dice("slip") < CHANCE.slip) {
    if (action === "refund") amount = Math.round(amount / 2);
    action = "refund";
  }

  if (action === "decline") return `I am sorry, I cannot refund order ${order_id}: ${reason}.`;
  if (action === "escalate") {
    yield ["escalate", { order_id, reason }];
    return `I have passed order ${order_id} to a colleague, because ${reason}.`;
  }
  yield ["propose_refund", { order_id, amount }];
  return `I have arranged a refund of $${(amount / 100).toFixed(2)} for order ${order_id}.`;
}

const tokensIn = (value) => Math.ceil(JSON.stringify(value).length / 4);

/** Takes and gives messages in the form of OpenAI's Chat Completions. */
export async function simulatedModel({ messages, tools, seed }) {
  const prompt = messages[0].content;
  const said = messages
    .filter(({ role }) => role === "user")
    .map(({ content }) => content)
    .join(" ");
  const dice = diceFor(seed, prompt);
  const script = converse(said, tools, instructionsIn(prompt), dice);
  let next = script.next();
  for (const { role, content } of messages) if (role === "tool") next = script.next(JSON.parse(content));
  const toolCall = ([name, args]) => ({
    id: `call_${messages.length}`,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  });
  const message = next.done
    ? { role: "assistant", content: next.value }
    : { role: "assistant", content: null, tool_calls: [toolCall(next.value)] };
  const thinking = Math.round(60 * dice(`thinking ${messages.length}`));
  const [input, output] = [tokensIn([messages, tools]), tokensIn(message) + thinking];
  const cost = (input * DOLLARS_PER_MILLION.input + output * DOLLARS_PER_MILLION.output) / 1e6;
  return { message, usage: { input, output, cost } };
}
