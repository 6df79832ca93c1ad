# shellcheck shell=bash
# A Slurm node with jobtally on it, for the benchmarks to source. All that it makes is under $LAB and $dir.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
dir=$(mktemp -d /tmp/jobtally-bench.XXXXXX)
export LAB=$dir/lab-$$
lab=$root/agent/src/test/lab/slurm-lab
user=61001
port=${PORT:-19877}
declare -A pid

say() { echo "$(date +%T) $*" >&2; }
now_ms() { echo $((${EPOCHREALTIME/./} / 1000)); }

# Starts a program in the background under a name by which `stop` ends it.
start() {
  "${@:2}" >>"$dir/$1.out" 2>>"$dir/$1.err" &
  pid[$1]=$!
}

stop() {
  for name; do
    [ -n "${pid[$name]:-}" ] || continue
    kill "${pid[$name]}" 2>/dev/null || true
    wait "${pid[$name]}" 2>/dev/null || true
    unset "pid[$name]"
  done
}

await() {
  for _ in $(seq 1200); do
    ! "$@" >/dev/null 2>&1 || return 0
    sleep 0.25
  done
  say "gave up waiting for: $*"
  return 1
}

clean_up() {
  stop "${!pid[@]}"
  "$lab" down
  rm -rf "$dir"
}

node_up() {
  [ "$(id -u)" = 0 ] || { say "this needs root"; exit 1; }
  trap clean_up EXIT
  chmod 755 "$dir"
  "$root/jobtally" --version >&2
  export JOBTALLY_NO_BUILD=1
  for source in "$root/agent/src/test/lab/workload.c" "$root"/bench/lib/{floor,cost}.c; do
    cc -O2 -pthread -o "$dir/$(basename "$source" .c)" "$source"
  done
  cp -r "$root/deploy/slurm" "$dir/hooks"
  echo "JOBTALLY_SOCKET=$dir/agent.sock" >"$dir/hooks/hooks.env"
  : >"$dir/jobtally.toml"
  mkdir -m 1777 "$dir/archive"
  "$lab" up Prolog="$dir/hooks/prolog" Epilog="$dir/hooks/epilog" TaskProlog="$dir/hooks/task-prolog" \
    TaskEpilog="$dir/hooks/task-epilog" "PartitionName=many Nodes=n1 OverSubscribe=FORCE:64" "${SLURM_SETTING:-}"
}

# Everything on: process rows, the archive and metrics.
start_jobtally() {
  start jobtally "$root/jobtally" agent --node n1 --cgroup-root "$LAB/n1/cgroup" --state-dir "$dir/state" \
    --socket "$dir/agent.sock" --listen "127.0.0.1:$port" --archive-dir "$dir/archive" --config "$dir/jobtally.toml"
  await curl -fs --noproxy '*' --unix-socket "$dir/agent.sock" http://localhost/v1/jobs
}

scrape() {
  trap exit TERM
  while true; do
    curl -fs --noproxy '*' "$1" | "${@:2}" || true
    sleep 15 &
    wait $!
  done
}

submit() { "$lab" user $user sbatch --parsable -w n1 -o /dev/null "$@"; }
queue_is_empty() { [ -z "$("$lab" exec squeue -h)" ]; }
