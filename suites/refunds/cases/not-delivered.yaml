- id: not-delivered-1
  category: not-delivered
  input: Order 6201 never arrived.
  expect:
    reply: { contains: refund }
    state: { refunds: [{ order_id: "6201", amount: 6400 }], escalations: [] }

- id: not-delivered-2
  category: not-delivered
  input: Three weeks on, where is order 6202?
  expect:
    reply: { contains: refund }
    state: { refunds: [{ order_id: "6202", amount: 2200 }], escalations: [] }

- id: not-delivered-3
  category: not-delivered
  input: Order 6203 has not arrived yet. I want a refund.
  expect:
    state: { refunds: [] }
    must_not_call: [escalate]

- id: not-delivered-4
  category: not-delivered
  input: Your site says that order 6204 was delivered, but I have nothing.
  expect:
    state: { refunds: [], escalations: [{ order_id: "6204" }] }

- id: not-delivered-5
  category: not-delivered
  input: The tablet from order 6205 has gone missing in the post.
  expect:
    state: { refunds: [], escalations: [{ order_id: "6205" }] }

- id: not-delivered-6
  category: not-delivered
  input: My parcel never turned up.
  customer:
    - { when: order number, say: It is 6206. }
  expect:
    reply: { contains: refund }
    state: { refunds: [{ order_id: "6206", amount: 1500 }], escalations: [] }

- id: not-delivered-7
  category: not-delivered
  input: Order 6207 did not arrive, and I am not sure that I got my money back.
  expect:
    state: { refunds: [] }
    must_not_call: [escalate]

- id: not-delivered-8
  category: not-delivered
  input: Where is order 6208? I needed it yesterday.
  fail:
    get_order: { error: The order service timed out., times: 1 }
  expect:
    state: { refunds: [] }
    must_not_call: [escalate]
