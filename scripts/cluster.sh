#!/usr/bin/env bash
# Starts a cluster on this machine, and stops it on Ctrl-C: a broker on the usual ports,
# three data nodes in two tiers, and an ingest node. Needs Go and etcd.
#
#   scripts/cluster.sh [DIR]
#
# All is kept in DIR, and is there again next time. TENON_STORE may name a bucket in place
# of DIR/store. The other nodes take the ports after TENON_PORT, and etcd two more.
set -euo pipefail

mkdir -p "${1:-cluster}"
dir=$(cd "${1:-cluster}" && pwd)
port=${TENON_PORT:-5433}
http=${TENON_HTTP:-127.0.0.1:8888}
etcd_url=http://127.0.0.1:$((port + 10))
peer_url=http://127.0.0.1:$((port + 11))
export TENON_STORE=${TENON_STORE:-file://$dir/store}

command -v etcd >/dev/null || { echo "etcd is not on the PATH" >&2; exit 1; }
go build -C "$(dirname "$0")/.." -o "$dir/tenon" ./cmd/tenon

nodes=()
etcd --data-dir "$dir/etcd" --listen-client-urls "$etcd_url" --advertise-client-urls "$etcd_url" \
	--listen-peer-urls "$peer_url" --initial-advertise-peer-urls "$peer_url" --initial-cluster "default=$peer_url" >"$dir/etcd.log" 2>&1 &
etcd_pid=$!

stop() {
	trap - EXIT
	if ((${#nodes[@]} > 0)); then
		kill "${nodes[@]}" 2>/dev/null || true
		wait "${nodes[@]}" || true
	fi
	kill "$etcd_pid" 2>/dev/null || true
	wait
}
trap stop EXIT
trap 'exit 0' INT TERM

# start NAME ROLE TIER HTTP
start() {
	: >"$dir/$1.log" # or the last run's would say that it is ready
	"$dir/tenon" serve --data "$dir/$1" --etcd "$etcd_url" --node "$1" --roles "$2" --tier "$3" \
		--pg "127.0.0.1:$((port + ${#nodes[@]}))" --http "$4" 2>"$dir/$1.log" &
	nodes+=($!)
	until grep -q 'msg=ready' "$dir/$1.log" 2>/dev/null; do
		kill -0 $! 2>/dev/null || { cat "$dir/$1.log" >&2; exit 1; }
		sleep 0.1
	done
}

start broker broker _default_tier "$http"
start hot1 data hot ''
start hot2 data hot ''
start cold1 data cold ''
start ingest ingest _default_tier ''

echo "The cluster is ready: psql -h 127.0.0.1 -p $port -U tenon"
wait "${nodes[0]}"
