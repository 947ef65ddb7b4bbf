# shellcheck shell=sh
# Words in; those that carry meaning out.
drop_filler() {
    awk '!/^(a|an|and|in|is|it|of|the|to)/'
}
