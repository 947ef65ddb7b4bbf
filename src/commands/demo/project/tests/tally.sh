# shellcheck shell=sh
expect "charts a text" "tea          #################### 2,time         ########## 1" \
    "$(echo 'Tea is tea, and it is time.' | sh tally.sh | joined)"
expect "shows ten words at most" 10 "$(echo b c d e f g h j k l m n | sh tally.sh | grep -c '#')"
