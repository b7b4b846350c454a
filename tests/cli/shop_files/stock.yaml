# Start each order with its sku as an exclusive key, and no two can both find the last one on the shelf.
feeds:
  - id: stock
    name: Stock
    description: What is left of each product.
    key: sku
    value: "20"
    attributes: [received, taken]
    fold: {language: argyll, script: "feed + (received ?? 0) - (taken ?? 0)"}

steps:
  - id: receive-stock
    name: Receive a delivery
    type: script
    tags: [shop]
    script: {language: argyll, script: "{ received: quantity }"}
    attributes:
      sku: {role: required, type: string}
      quantity: {role: required, type: number}
      received: {role: output, type: number}
