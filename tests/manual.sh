#!/usr/bin/env bash
# The man page and the completions that the build wrote, in the programs that read them.
set -euo pipefail
built=$(dirname "$(realpath "${PROFTOP:-./proftop}")")

expect() {
    [ "$2" = "$3" ] || { echo "FAILED: $1 gives \"$2\", not \"$3\""; exit 1; }
    echo "ok: $1"
}

in_bash() {
    read -ra COMP_WORDS <<<"$1"
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    _proftop
    echo "${COMPREPLY[*]}"
}
in_fish() {
    XDG_CONFIG_HOME=$PWD XDG_DATA_HOME=$PWD XDG_CACHE_HOME=$PWD \
        fish --no-config -c "source '$built/completions/proftop.fish'; complete -C '$1'" | cut -f1
}
# zsh completes only at a prompt, so this types the line and a Tab into one, and then runs it.
in_zsh() {
    # shellcheck disable=SC2016 # zsh expands these
    zsh -fc 'zmodload zsh/zpty; zpty shell zsh -fi
        zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -uD"
        zpty -w shell "proftop() { print -r -- \${@[-1]%=} >completed; exit }"
        zpty -w shell "$2"$'"'\t'"'
        zpty -r shell >/dev/null' - "$built/completions" "$1"
    cat completed
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" && touch trace.json
# shellcheck source=/dev/null
. "$built/completions/proftop"
for shell in bash zsh fish; do
    command -v $shell >/dev/null || { echo "$shell is not installed"; continue; }
    expect "$shell: a command" "$("in_$shell" "proftop sca")" scalars
    expect "$shell: a command's flag" "$("in_$shell" "proftop ops --so")" --sort
    expect "$shell: a value" "$("in_$shell" "proftop ops --format mark")" markdown
    expect "$shell: a theme" "$("in_$shell" "proftop --theme mono")" monochrome
    expect "$shell: a path" "$("in_$shell" "proftop ops tra")" trace.json
done

page=$(sed 's/\\-/-/g; s/\\&//g' "$built/proftop.1")
for flag in $("$built/proftop" --help | grep -oE -- '--[a-z-]+'); do
    grep -qF -- "$flag" <<<"$page" || expect "the man page" "" "$flag"
done
grep -qF 'zoom in about the cursor' <<<"$page" || expect "the man page" "" "the keys"
if command -v mandoc >/dev/null; then
    expect "mandoc" "$(mandoc -T lint -W error "$built/proftop.1" 2>&1)" ""
fi
