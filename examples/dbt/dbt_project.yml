name: shop
profile: tenon
flags:
  send_anonymous_usage_stats: false
vars:
  # The last day of orders to load, so that a later run finds new rows.
  through: "2030-01-03"
seeds:
  shop:
    orders:
      +column_types: {ordered_at: timestamp, amount: "numeric(8,2)"}
models:
  shop:
    +persist_docs: {relation: true, columns: true}
