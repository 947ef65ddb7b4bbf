# shellcheck shell=sh
# Ranked counts in; a bar for each out. The longest is 20 wide.
chart() {
    awk 'NR == 1 { most = $1 }
         { bar = ""
           for (n = 1; n <= 20 * $1 / most; n++) bar = bar "#"
           printf "%-12s %s %d\n", $2, bar, $1 }'
}
