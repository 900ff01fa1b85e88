#!/bin/bash
# Runs examples/dbt against the server that PGHOST, PGPORT and PGUSER name, and checks
# the tables after each round. It replaces the schema shop. Needs dbt and psql on PATH.
set -euo pipefail
export PGHOST=${PGHOST:-127.0.0.1} PGPORT=${PGPORT:-5433} PGUSER=${PGUSER:-tenon} PGDATABASE=tenon
export DBT_SEND_ANONYMOUS_USAGE_STATS=false DBT_VERSION_CHECK=false
cd "$(dirname "$0")/../examples/dbt"

expect() {
	local got
	got=$(psql -XAt -c "$1" | paste -sd ' ' -)
	[[ $got == "$2" ]] || { printf '%s\n gave %s\n  not %s\n' "$1" "$got" "$2" >&2; exit 1; }
}

# The arguments are the orders, and the totals by region, by customer and by day.
expect_totals() {
	expect 'SELECT id FROM shop.sales_log ORDER BY 1' "$1"
	expect 'SELECT region, total::numeric(8,2) FROM shop.region_totals ORDER BY 1' "$2"
	expect 'SELECT customer_id, total::numeric(8,2) FROM shop.customer_totals ORDER BY 1' "$3"
	expect 'SELECT total FROM shop.daily_sales ORDER BY day' "$4"
}
expect_first_days() { expect_totals '1 2 3 4' 'north|17.25 south|24.50' '1|17.25 2|24.50' '14.50 7.25 20.00'; }

psql -Xq -c 'DROP SCHEMA IF EXISTS shop CASCADE'
dbt build
expect_first_days

dbt build --vars '{through: 2030-01-05}'
expect_totals '1 2 3 4 5 6' 'north|33.00 south|24.50' '1|30.00 2|24.50 3|3.00' '14.50 7.25 20.00 3.00 12.75'
expect 'SELECT customer_id, orders, dbt_valid_to IS NULL FROM shop.customer_history ORDER BY 1, 2' '1|2|f 1|3|t 2|2|t 3|1|t'

dbt seed --full-refresh
dbt run --full-refresh
expect_first_days

dbt docs generate
grep -q "\"comment\": \"The order's number.\"" target/catalog.json
echo 'dbt: all as expected'
