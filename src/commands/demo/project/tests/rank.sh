# shellcheck shell=sh
expect "ranks by count, then by name" "2 pear,1 fig,1 plum" \
    "$(printf '%s\n' plum pear fig pear | rank | joined)"
