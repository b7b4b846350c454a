# An offer is a Flow with the goal ship-offer. It waits for a manager, and then goes on as an order.
steps:
  - id: approve-offer
    name: Approve the offer
    description: Waits up to a day for a signal with the price that the manager agrees to.
    type: wait
    tags: [shop]
    wait: {signal: approval, key: "{order_id}", for: 86400000}
    attributes:
      order_id: {role: required, type: string}
      offer: {role: required, type: number}
      price: {role: output, type: number}

  - id: ship-offer
    name: Ship at the agreed price
    type: flow
    tags: [shop]
    flow: {goals: [ship-order]}
    attributes:
      order_id: {role: required, type: string}
      sku: {role: required, type: string}
      destination: {role: required, type: string}
      price: {role: required, type: number, required: {mapping: {name: amount}}}
      parcel: {role: output, type: string, output: {mapping: {name: tracking_number}}}
