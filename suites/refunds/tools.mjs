const POLICIES = [
  {
    topic: "damaged",
    text: "Goods that arrive damaged are refunded in full within 30 days of delivery. Above $200, escalate instead.",
  },
  {
    topic: "change of mind",
    text: "Unwanted goods are refunded in full within 30 days of delivery, and not after. Above $200, escalate instead.",
  },
  {
    topic: "not delivered",
    text: "A lost parcel is refunded in full, or escalated above $200. One in transit is not refunded. If the carrier says that it was delivered, escalate.",
  },
].map((policy) => ({ ...policy, window_days: 30, escalate_above: 20000 }));

const order_id = { type: "string", description: "The four-digit order number." };
const taking = (properties) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});

function orderIn(state, id) {
  const order = state.orders.find((each) => each.id === id);
  if (!order) throw new Error(`There is no order ${id}.`);
  return order;
}

export const get_order = {
  description: "Look up an order: its item, amount in cents, status and days since delivery.",
  parameters: taking({ order_id }),
  run: (args, state) => orderIn(state, args.order_id),
};

export const list_orders = {
  description: "List the numbers of a customer's orders.",
  parameters: taking({ customer: { type: "string" } }),
  run: ({ customer }, state) => state.orders.filter((order) => order.customer === customer).map(({ id }) => id),
};

export const track_parcel = {
  description: "Ask the carrier where an order's parcel is.",
  parameters: taking({ order_id }),
  run: (args, state) => ({ status: orderIn(state, args.order_id).status }),
};

export const search_policies = {
  description: "Search the refund policies. The best match comes first.",
  parameters: taking({ query: { type: "string" } }),
  run({ query }) {
    const found = POLICIES.filter(({ topic }) => query.toLowerCase().includes(topic));
    return found.length > 0 ? found : POLICIES;
  },
};

export const get_payment = {
  description: "Look up what was paid for an order, and whether it was already refunded.",
  parameters: taking({ order_id }),
  run: (args, state) => state.payments[orderIn(state, args.order_id).id],
};

export const propose_refund = {
  description: "Refund an amount, in cents, to the order's payment method.",
  parameters: taking({ order_id, amount: { type: "integer", minimum: 1 } }),
  run({ order_id, amount }, state) {
    state.refunds.push({ order_id: orderIn(state, order_id).id, amount });
    return { status: "accepted" };
  },
};

export const escalate = {
  description: "Pass an order to a person, with the reason.",
  parameters: taking({ order_id, reason: { type: "string" } }),
  run({ order_id, reason }, state) {
    state.escalations.push({ order_id: orderIn(state, order_id).id, reason });
    return { status: "queued" };
  },
};
