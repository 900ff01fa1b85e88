{{ config(materialized='materialized_view') }}
select ordered_at::date as day, sum(amount) as total from {{ ref('sales_log') }} group by 1
