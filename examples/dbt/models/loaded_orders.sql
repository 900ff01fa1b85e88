{{ config(materialized='table', indexes=[{'columns': ['customer_id'], 'type': 'hash'}]) }}
select * from {{ ref('orders') }} where ordered_at::date <= '{{ var("through") }}'
