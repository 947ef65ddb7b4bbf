# shellcheck shell=sh
expect "drops filler words" "cup,milk" "$(printf '%s\n' a cup of milk | drop_filler | joined)"
expect "keeps words that only begin like one" "theory" "$(echo theory | drop_filler)"
