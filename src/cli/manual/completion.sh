# shellcheck shell=bash
# Completion for bash, and for zsh after bashcompinit. It takes its words from the help texts.

_tickwise() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices=
    local help=("$1" "${COMP_WORDS[1]}")
    [ "${COMP_WORDS[1]}" != enums ] || help+=("${COMP_WORDS[2]}")

    if [ "$COMP_CWORD" = 1 ]; then
        choices="$("$1" --help | sed -n 's/^  \([a-z]*\) .*/\1/p') --help --version"
    elif [ "$COMP_CWORD" = 2 ] && [ "$previous" = enums ]; then
        choices="scan rewrite"
    elif [ "$previous" = --format ]; then
        choices=$("${help[@]}" --help | sed -n 's/.*=FORMAT *\(.*\) (default.*/\1/p' | sed 's/,\| or / /g')
    elif [[ $word == -* && " ${COMP_WORDS[*]:0:COMP_CWORD} " != *" -- "* ]]; then
        choices=$("${help[@]}" --help 2>/dev/null | grep -o -- '--[a-z][a-z-]*' | sort -u)
    fi
    # shellcheck disable=SC2207 # zsh has no mapfile, and the words have no spaces
    COMPREPLY=($(compgen -W "$choices" -- "$word"))
}

complete -o default -F _tickwise tickwise
