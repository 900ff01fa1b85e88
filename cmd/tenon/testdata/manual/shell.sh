# What comes before each of the manual's sh examples.
set -euo pipefail

# These are not run: they install, build, test or measure the project, or need a Docker
# engine, fixed ports or a compiler of Protobuf.
docker() { :; }
protoc() { :; }
scripts/cluster.sh() { :; }
go() {
	case "$*" in
	'run ./cmd/tenon '*) tenon "${@:3}" ;;
	'install '* | 'test '* | 'run -C bench '*) ;;
	*) return 1 ;;
	esac
}

# A server runs in the background, until the example ends.
server=
tenon() {
	if [[ $1 != serve ]]; then
		command tenon "$@"
		return
	fi
	: >server.log
	"$(type -P tenon)" "$@" 2>server.log &
	server=$!
	trap 'kill $server; wait $server' EXIT
	until grep -q msg=ready server.log; do
		kill -0 $server || { cat server.log >&2; exit 1; }
		sleep 0.05
	done
}

need_server() { [[ -n $server ]] || tenon serve --data shop; }

psql() { need_server && command psql -X "$@"; }

curl() {
	need_server
	if [[ $1 == -N ]]; then # a stream, which only the time limit ends
		command curl -fs --max-time 1 "$@" || (($? == 28))
	else
		command curl -sS --fail-with-body "$@"
	fi
}
