# shellcheck shell=sh
expect "splits at punctuation" "one,two,three" "$(echo ' One, two... THREE!' | words | joined)"
expect "finds no word in blank text" "" "$(echo '  ' | words)"
