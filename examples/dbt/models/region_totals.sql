{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key='region') }}
select region, sum(amount) as total from {{ ref('sales') }} group by region
