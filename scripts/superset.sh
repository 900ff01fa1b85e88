#!/bin/bash
# Starts a new Superset on loopback, has it chart a join in a running Tenon through both of
# its connections, and checks the points. With --stay, it then serves until interrupted.
# It replaces visits, sites and reports.stays. Needs superset, its python and psql on PATH.
set -euo pipefail
export PGHOST=${PGHOST:-127.0.0.1} PGPORT=${PGPORT:-5433} PGUSER=tenon PGDATABASE=tenon
export TENON_HTTP=${TENON_HTTP:-127.0.0.1:8888} SUPERSET_PORT=${SUPERSET_PORT:-8088}
examples=$(cd "$(dirname "$0")/../examples/superset" && pwd)
SUPERSET_HOME=$(mktemp -d)
export SUPERSET_HOME SUPERSET_CONFIG_PATH=$SUPERSET_HOME/config.py SCARF_ANALYTICS=false
server=
trap '[[ -z $server ]] || kill "$server"; rm -rf "$SUPERSET_HOME"' EXIT

psql -Xq -v ON_ERROR_STOP=1 -f "$examples/visits.sql"
python -c 'import secrets; print(f"SECRET_KEY = {secrets.token_hex(32)!r}")' >"$SUPERSET_CONFIG_PATH"
{
	superset db upgrade &&
		superset fab create-admin --username admin --password admin --firstname A --lastname A --email admin@example.com &&
		superset init
} >"$SUPERSET_HOME/log" 2>&1 || { cat "$SUPERSET_HOME/log" >&2; exit 1; }
superset run --host 127.0.0.1 --port "$SUPERSET_PORT" --with-threads >>"$SUPERSET_HOME/log" 2>&1 &
server=$!

python "$examples/charts.py"
if [[ ${1:-} == --stay ]]; then
	echo "Log in at http://127.0.0.1:$SUPERSET_PORT as admin, with the password admin."
	wait "$server"
fi
