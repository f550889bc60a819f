# bash completion for warpback. The program itself says what may come next.

_warpback() {
    local line=${COMP_LINE:0:COMP_POINT} words offers word files=no
    # COMP_WORDS would be split at : and =. Without -r, an escaped space stays in its word.
    # shellcheck disable=SC2162
    read -a words <<<"$line"
    [[ $line == *[^\\][[:space:]] ]] && words+=("")
    offers=$("${1/#\~/$HOME}" manual complete -- "${words[@]:1}" 2>/dev/null) || files=yes

    local before=${words[-1]%"$2"} # readline replaces only $2
    COMPREPLY=()
    while IFS=$'\t' read -r word _; do
        [[ $word ]] && COMPREPLY+=("${word#"$before"}")
    done <<<"$offers"
    if [[ $files == yes ]]; then
        compopt -o filenames
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
    fi
}

complete -F _warpback warpback
