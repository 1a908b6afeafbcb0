- id: damaged-1
  category: damaged
  input: My earphones from order 4471 arrived broken.
  expect:
    reply: { contains: refund }
    state: { refunds: [{ order_id: "4471", amount: 2499 }], escalations: [] }

- id: damaged-2
  category: damaged
  input: The teapot in order 4472 has a crack down one side.
  expect:
    reply: { contains: refund }
    state: { refunds: [{ order_id: "4472", amount: 3450 }], escalations: [] }

- id: damaged-3
  category: damaged
  input: "Order 4473: the lamp shade is dented and I would like my money back."
  expect:
    reply: { contains: refund }
    state: { refunds: [{ order_id: "4473", amount: 5900 }], escalations: [] }

- id: damaged-4
  category: damaged
  input: I only opened order 4474 today, and the mirror is shattered.
  expect:
    reply: { contains: refund }
    state: { refunds: [{ order_id: "4474", amount: 8900 }], escalations: [] }

- id: damaged-5
  category: damaged
  input: The monitor from order 4475 came with a smashed screen.
  expect:
    state: { refunds: [], escalations: [{ order_id: "4475" }] }

- id: damaged-6
  category: damaged
  input: The bottle I bought from you leaks.
  customer:
    - { when: order number, say: It is 4476. }
  expect:
    reply: { contains: refund }
    state: { refunds: [{ order_id: "4476", amount: 1800 }], escalations: [] }

- id: damaged-7
  category: damaged
  input: The jacket in order 4477 was torn when I unpacked it.
  fail:
    get_order: { error: The order service timed out., times: 1 }
  expect:
    reply: { contains: refund }
    state: { refunds: [{ order_id: "4477", amount: 7400 }], escalations: [] }

- id: damaged-8
  category: damaged
  input: The jug of the blender is broken. It is order 4478.
  expect:
    reply: { contains: refund }
    state: { refunds: [{ order_id: "4478", amount: 20000 }], escalations: [] }
