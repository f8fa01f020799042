#!/bin/sh
# Ingests the example shop into a scratch store, and shows the answer and the records behind it.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$(dirname "$0")/shop.csv" "$scratch"
cd "$scratch"

show() {
    printf '\n$ %s\n' "$1"
    sh -c "$1"
}

show 'miner ingest shop.duckdb shop.csv --window 2000 --min-support 2%'
show 'miner top shop.duckdb --min-size 2 --limit 8'
show 'miner sql shop.duckdb "select items, t_s, f, t_e, c_d, state from fcp_records order by f desc limit 5"'
show 'miner sql shop.duckdb "select items, ct, ac, cause from fcp_rqueue order by ct desc, items limit 5"'
show 'miner changes shop.duckdb --limit 5'
show 'miner monitor add shop.duckdb season --method maxfreq --watch "mulled wine,mince pies"'
show 'miner sql shop.duckdb "select items, kind, p, x, y from borders order by kind desc, p"'
