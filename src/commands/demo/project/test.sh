#!/bin/sh
# Runs every file in tests/.
cd "$(dirname "$0")" || exit 1
failures=0

# expect NAME EXPECTED ACTUAL
expect() {
    if [ "$2" = "$3" ]; then
        echo "ok    $1"
    else
        printf 'FAIL  %s\n  expected: %s\n  actual:   %s\n' "$1" "$2" "$3"
        failures=$((failures + 1))
    fi
}

# Joins lines with commas, so that an expectation fits on one.
joined() {
    paste -s -d , -
}

for file in lib/*.sh tests/*.sh; do
    # shellcheck source=/dev/null
    . "./$file"
done
[ "$failures" -eq 0 ]
