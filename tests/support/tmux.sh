# shellcheck shell=bash
# A real terminal for tests: tmux on a socket of its own, with a shell in an empty $scratch.

command -v tmux >/dev/null || { echo "tmux is not installed"; exit 77; }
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
shows() { terminal capture-pane -p | grep -E -- "$1" >/dev/null; }
lacks() { ! shows "$1"; }
enter() { terminal send-keys -l "$1" && terminal send-keys Enter; }

unset NO_COLOR STY LC_ALL LC_CTYPE
export XDG_CONFIG_HOME=$scratch/config
terminal new-session -d -x 100 -y 30 -c "$scratch" "env LANG=C.UTF-8 PS1='$ ' bash --norc --noediting"
