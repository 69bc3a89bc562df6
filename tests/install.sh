#!/usr/bin/env bash
# Installs as a user does, from a release tarball and from a clone, and runs what was installed.
set -euo pipefail
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/../scripts/common.sh"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The sources are removed first, so that nothing can depend on them.
install_and_run() {
    local source=$1 prefix=$1-prefix file
    cd "$source"
    quietly ./configure --prefix="$prefix" CFLAGS=-O0
    quietly make -j"$(nproc)" install
    cd / && rm -rf "$source"
    "$prefix/bin/proftop" ops --demo | grep 'aten::' >/dev/null
    for file in man/man1/proftop.1 bash-completion/completions/proftop zsh/site-functions/_proftop \
        fish/vendor_completions.d/proftop.fish; do
        grep -q window "$prefix/share/$file"
    done
    echo "ok: from the ${source##*/}"
}

quietly make -C "$root/build" dist distdir=tarball
tar -xf "$root/build/tarball.tar.gz" -C "$scratch" && rm "$root/build/tarball.tar.gz"
install_and_run "$scratch/tarball"

git clone --quiet "file://$root" "$scratch/clone" 2>/dev/null
quietly autoreconf --install "$scratch/clone"
install_and_run "$scratch/clone"
