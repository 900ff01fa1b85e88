snapshots:
  - name: customer_history
    relation: ref('customer_totals')
    config: {unique_key: customer_id, strategy: timestamp, updated_at: last_order}
