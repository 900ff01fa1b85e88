{{ config(materialized='incremental', incremental_strategy='merge', unique_key='customer_id') }}
select customer_id, count(*) as orders, sum(amount) as total, max(ordered_at) as last_order
from {{ ref('sales') }} group by customer_id
