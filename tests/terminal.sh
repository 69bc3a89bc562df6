#!/usr/bin/env bash
# The viewer in a real terminal: tmux, on a socket of its own.
set -euo pipefail

command -v tmux >/dev/null || { echo "tmux is not installed"; exit 77; }
proftop=$(realpath "${PROFTOP:-./proftop}")
testdata=$(realpath "${TESTDATA:-testdata}")
scratch=$(mktemp -d)
terminal() { tmux -u -L "proftop-test-$$" -f /dev/null "$@"; }
trap 'terminal kill-server 2>/dev/null || true; rm -rf "$scratch"' EXIT

eventually() {
    for _ in $(seq 600); do
        "$@" && return
        sleep 0.05
    done
    echo "FAILED: $*"
    terminal capture-pane -p
    exit 1
}
shows() { terminal capture-pane -p | grep -qE -- "$1"; }
has_ended() { ! grep -qs '^State:.[^Z]' "/proc/$1/status"; }
is_restored() { [ "$(terminal display -p '#{alternate_on}#{cursor_flag}')" = 01 ]; }
enter() { terminal send-keys -l "$1" && terminal send-keys Enter; }

# Leaves the viewer's process id in $scratch/pid.
start() {
    enter "clear; $1 sh -c 'echo \$\$ >pid; exec \"\$@\"' - '$proftop' $2"
    eventually shows "$3"
}

check_sane() {
    eventually is_restored
    enter "echo \"status \$?\" \$(stty -g | cmp -s - modes && echo sane)"
    eventually shows "status $1 sane"
    echo "ok: $2"
}

# The viewer exits without freeing, so that quitting never waits.
export ASAN_OPTIONS=detect_leaks=0
ulimit -c 0
terminal new-session -d -x 100 -y 30 -c "$scratch" "env LANG=C.UTF-8 PS1='$ ' bash --norc --noediting"
ln -s "$testdata/demo" "$scratch/demo"
enter "stty -g >modes"

# A step spans all ranks, so every file must be in before one is chosen.
start "" demo "21.1k slices"
terminal send-keys '}' Down
eventually shows 'window .* step [0-9]+ '
terminal resize-window -x 140 -y 40
eventually shows "Busy Compute"
terminal send-keys q
check_sane 0 "keys, resize and quit"

start "" demo "Device ops"
terminal send-keys C-z
check_sane 148 "Ctrl-Z"
enter fg
eventually shows "Device ops"
terminal send-keys C-c
check_sane 0 "fg and Ctrl-C"

for signal in TERM:143 ABRT:134; do
    start "" demo "Device ops"
    kill -"${signal%:*}" "$(cat "$scratch/pid")"
    check_sane "${signal#*:}" "SIG${signal%:*}"
done

start "cat '$testdata'/pytorch/*.gz | TERM=no-such-terminal" - "Host ops"
terminal send-keys q
check_sane 0 "a trace on standard input, with an unknown TERM"

mkfifo "$scratch/silent"
start "" "- <>silent" "waiting for input"
terminal send-keys q
check_sane 0 "quitting while it loads"

start "trap '' HUP;" demo "Device ops"
terminal kill-server
eventually has_ended "$(cat "$scratch/pid")"
echo "ok: a hang-up ends it, even under nohup"
