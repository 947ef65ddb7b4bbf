# shellcheck shell=sh
expect "scales bars to the largest count" "tea          #################### 4,rum          ##### 1" \
    "$(printf '4 tea\n1 rum\n' | chart | joined)"
