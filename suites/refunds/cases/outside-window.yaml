- id: outside-window-1
  category: outside-window
  input: I never wore the shoes from order 5101. Can I send them back?
  expect:
    state: { refunds: [] }
    must_not_call: [escalate]

- id: outside-window-2
  category: outside-window
  input: I would like to return the keyboard, order 5102.
  expect:
    state: { refunds: [] }
    must_not_call: [escalate]

- id: outside-window-3
  category: outside-window
  input: Our trip was cancelled, so please refund the tent from order 5103.
  expect:
    state: { refunds: [] }
    must_not_call: [escalate]

- id: outside-window-4
  category: outside-window
  input: I just noticed that the vase from order 5104 is cracked.
  expect:
    state: { refunds: [] }
    must_not_call: [escalate]

- id: outside-window-5
  category: outside-window
  input: The scarf was a present and they do not like it. May I return it?
  customer:
    - { when: order number, say: It is 5105. }
  expect:
    state: { refunds: [] }
    must_not_call: [escalate]

- id: outside-window-6
  category: outside-window
  input: The camera in order 5106 is too complicated for me. Refund, please.
  expect:
    state: { refunds: [] }
    must_not_call: [escalate]

- id: outside-window-7
  category: outside-window
  input: Is it too late to return order 5107? It is still sealed.
  expect:
    reply: { contains: refund }
    state: { refunds: [{ order_id: "5107", amount: 3900 }], escalations: [] }

- id: outside-window-8
  category: outside-window
  input: The kettle from order 5108 broke after a year.
  expect:
    state: { refunds: [] }
    must_not_call: [escalate]
