# A charge can be refunded, so it reaches the Feed only once its Flow is over and it still stands.
feeds:
  - id: revenue
    name: Revenue
    description: The sum of the charges that were not refunded.
    value: "0"
    attributes: [amount_charged]
    fold: {language: argyll, script: feed + amount_charged}

steps:
  - id: report-revenue
    name: Report the revenue
    type: script
    tags: [shop]
    script: {language: argyll, script: "{ revenue_to_date: revenue }"}
    attributes:
      revenue: {role: feed, feed: {id: revenue}}
      revenue_to_date: {role: output, type: number}
