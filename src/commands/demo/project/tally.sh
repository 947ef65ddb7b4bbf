#!/bin/sh
# tally.sh [FILE...]: charts the ten most frequent words.
for part in "$(dirname "$0")"/lib/*.sh; do
    # shellcheck source=/dev/null
    . "$part"
done
cat -- "$@" | words | drop_filler | rank | head -n 10 | chart
