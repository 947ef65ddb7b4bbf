# shellcheck shell=sh
expect "scales bars to the largest count" "tea          #################### 4,rum          ##### 1" \
    "$(printf '4 tea\n1 rum\n' | chart | joined)"
expect "gives a rare word a bar too" "rum          # 1" "$(printf '90 tea\n1 rum\n' | chart | tail -n 1)"
