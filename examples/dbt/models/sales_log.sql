{{ config(materialized='incremental', incremental_strategy='append') }}
select * from {{ ref('sales') }}
{% if is_incremental() %} where ordered_at > (select max(ordered_at) from {{ this }}) {% endif %}
