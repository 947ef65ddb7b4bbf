# shellcheck shell=sh
# Words in; "COUNT WORD" out, the most frequent first and ties in alphabetical order.
rank() {
    sort | uniq -c | sort -k1,1nr -k2,2 | awk '{ print $1, $2 }'
}
