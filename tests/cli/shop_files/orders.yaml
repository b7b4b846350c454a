# An order is a Flow with the goal ship-order. Nothing here states a sequence: each Step
# names what it needs and what it gives, and the engine works out the rest.
steps:
  - id: reserve-stock
    name: Reserve stock
    description: The service keeps no count. It is told what is left, and refuses when that is too few.
    type: service
    tags: [shop]
    handling: compensated
    http:
      invoke: {endpoint: "http://127.0.0.1:8081/reserve"}
      compensate: {endpoint: "http://127.0.0.1:8081/release"}
      health: "http://127.0.0.1:8081/health"
    attributes:
      order_id: {role: required, type: string}
      sku: {role: required, type: string}
      quantity: {role: optional, type: number, optional: {default: "1"}}
      in_stock: {role: feed, feed: {id: stock, key: sku}}
      taken: {role: output, type: number}
      reservation_id: {role: output, type: string, compensated: true}

  - id: charge-card
    name: Charge the card
    description: The bank accepts the request, and reports later through a callback.
    type: service
    tags: [shop]
    handling: compensated
    http:
      invoke: {endpoint: "http://127.0.0.1:8081/charge", mode: async, timeout: 5000}
      compensate: {endpoint: "http://127.0.0.1:8081/refund"}
      health: "http://127.0.0.1:8081/health"
    attributes:
      reservation_id: {role: required, type: string}
      amount: {role: required, type: number}
      charge_id: {role: output, type: string, compensated: true}
      amount_charged: {role: output, type: number}

  - id: ship-order
    name: Ship the order
    description: >-
      The carrier is always busy at first. It never delivers to Atlantis,
      and turns down each order for Brigadoon once.
    type: service
    tags: [shop]
    handling: final
    http:
      invoke: {endpoint: "http://127.0.0.1:8081/ship"}
      health: "http://127.0.0.1:8081/health"
    work_config: {max_retries: 5, init_backoff: 300, backoff_type: exponential}
    attributes:
      order_id: {role: required, type: string}
      destination: {role: required, type: string}
      charge_id: {role: required, type: string}
      tracking_number: {role: output, type: string}
