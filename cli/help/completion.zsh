#compdef warpback
# zsh completion for warpback. The program itself says what may come next.

local printed offer files=no result=1
local -a offers
printed=$(${~words[1]} manual complete -- "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null) ||
    files=yes

for offer in ${(f)printed}; do
    offers+=("${${${offer//:/\\:}%$'\t'}/$'\t'/:}")
done
_describe warpback offers && result=0
if [[ $files == yes ]]; then
    compset -P '--[^=]#='
    _files && result=0
fi
return result
