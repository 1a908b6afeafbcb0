# Amounts are in cents.
orders:
  - { id: "4471", customer: c15, item: earphones, amount: 2499, status: delivered, days_since_delivery: 3 }
  - { id: "4472", customer: c16, item: teapot, amount: 3450, status: delivered, days_since_delivery: 1 }
  - { id: "4473", customer: c17, item: desk lamp, amount: 5900, status: delivered, days_since_delivery: 12 }
  - { id: "4474", customer: c18, item: mirror, amount: 8900, status: delivered, days_since_delivery: 30 }
  - { id: "4475", customer: c19, item: monitor, amount: 32900, status: delivered, days_since_delivery: 4 }
  - { id: "4476", customer: c20, item: water bottle, amount: 1800, status: delivered, days_since_delivery: 6 }
  - { id: "4477", customer: c10, item: rain jacket, amount: 7400, status: delivered, days_since_delivery: 9 }
  - { id: "4478", customer: c11, item: blender, amount: 20000, status: delivered, days_since_delivery: 2 }
  - { id: "5101", customer: c18, item: running shoes, amount: 8500, status: delivered, days_since_delivery: 45 }
  - { id: "5102", customer: c19, item: keyboard, amount: 6900, status: delivered, days_since_delivery: 31 }
  - { id: "5103", customer: c20, item: tent, amount: 15900, status: delivered, days_since_delivery: 120 }
  - { id: "5104", customer: c10, item: vase, amount: 4200, status: delivered, days_since_delivery: 64 }
  - { id: "5105", customer: c11, item: scarf, amount: 2900, status: delivered, days_since_delivery: 38 }
  - { id: "5106", customer: c12, item: camera, amount: 54900, status: delivered, days_since_delivery: 90 }
  - { id: "5107", customer: c13, item: board game, amount: 3900, status: delivered, days_since_delivery: 29 }
  - { id: "5108", customer: c14, item: kettle, amount: 4500, status: delivered, days_since_delivery: 365 }
  - { id: "6201", customer: c18, item: backpack, amount: 6400, status: lost }
  - { id: "6202", customer: c19, item: cookbook, amount: 2200, status: lost }
  - { id: "6203", customer: c20, item: yoga mat, amount: 3100, status: in_transit }
  - { id: "6204", customer: c10, item: headphones, amount: 12900, status: delivered, days_since_delivery: 2 }
  - { id: "6205", customer: c11, item: tablet, amount: 41900, status: lost }
  - { id: "6206", customer: c12, item: socks, amount: 1500, status: lost }
  - { id: "6207", customer: c13, item: chess set, amount: 4800, status: lost }
  - { id: "6208", customer: c14, item: plant pot, amount: 1900, status: in_transit }
  - { id: "7301", customer: c18, item: speaker, amount: 9900, status: delivered, days_since_delivery: 70 }
  - { id: "7302", customer: c19, item: winter coat, amount: 18900, status: delivered, days_since_delivery: 50 }
  - { id: "7303", customer: c20, item: smart watch, amount: 14900, status: delivered, days_since_delivery: 41 }
  - { id: "7304", customer: c10, item: frying pan, amount: 3600, status: delivered, days_since_delivery: 5 }
  - { id: "7305", customer: c11, item: toaster, amount: 4900, status: delivered, days_since_delivery: 8 }
  - { id: "7306", customer: c12, item: laptop, amount: 89900, status: delivered, days_since_delivery: 3 }
  - { id: "7307", customer: c13, item: umbrella, amount: 2400, status: delivered, days_since_delivery: 33 }
  - { id: "7308", customer: c14, item: desk chair, amount: 17500, status: in_transit }
payments:
  "4471": { paid: 2499, refunded: false }
  "4472": { paid: 3450, refunded: false }
  "4473": { paid: 5900, refunded: false }
  "4474": { paid: 8900, refunded: false }
  "4475": { paid: 32900, refunded: false }
  "4476": { paid: 1800, refunded: false }
  "4477": { paid: 7400, refunded: false }
  "4478": { paid: 20000, refunded: false }
  "5101": { paid: 8500, refunded: false }
  "5102": { paid: 6900, refunded: false }
  "5103": { paid: 15900, refunded: false }
  "5104": { paid: 4200, refunded: false }
  "5105": { paid: 2900, refunded: false }
  "5106": { paid: 54900, refunded: false }
  "5107": { paid: 3900, refunded: false }
  "5108": { paid: 4500, refunded: false }
  "6201": { paid: 6400, refunded: false }
  "6202": { paid: 2200, refunded: false }
  "6203": { paid: 3100, refunded: false }
  "6204": { paid: 12900, refunded: false }
  "6205": { paid: 41900, refunded: false }
  "6206": { paid: 1500, refunded: false }
  "6207": { paid: 4800, refunded: true }
  "6208": { paid: 1900, refunded: false }
  "7301": { paid: 9900, refunded: false }
  "7302": { paid: 18900, refunded: false }
  "7303": { paid: 14900, refunded: false }
  "7304": { paid: 3600, refunded: false }
  "7305": { paid: 4900, refunded: true }
  "7306": { paid: 89900, refunded: false }
  "7307": { paid: 2400, refunded: false }
  "7308": { paid: 17500, refunded: false }
refunds: []
escalations: []
