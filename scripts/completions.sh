#!/usr/bin/env bash
# Writes the shells' completions that a release's archives carry.
set -euo pipefail
cd "$(dirname "$0")/.."
mkdir -p completions
for shell in bash zsh fish; do
	CGO_ENABLED=0 go run -trimpath ./cmd/tenon completion $shell >completions/tenon.$shell
done
