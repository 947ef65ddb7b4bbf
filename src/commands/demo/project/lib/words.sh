# shellcheck shell=sh
# Text in; one lower-case word a line out.
words() {
    tr -cs '[:alnum:]' '\n' | tr '[:upper:]' '[:lower:]' | sed '/^$/d'
}
