version: 2
models:
  - name: sales
    description: Each order, with its customer's region.
    columns:
      - name: id
        description: The order's number.
        data_tests: [unique, not_null]
      - name: region
        data_tests:
          - accepted_values: {arguments: {values: [north, south]}}
  - name: customer_totals
    description: What each customer has spent.
    columns:
      - name: customer_id
        data_tests:
          - unique
          - relationships: {arguments: {to: "ref('customers')", field: id}}
