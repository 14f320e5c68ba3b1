#compdef pitop
# Completion for pitop(1). pitop itself knows the words.

local program=${(Q)words[1]/#\~/$HOME} line kind stem result=1
local -a answer finished unfinished

answer=("${(@f)$($program --complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
kind=${answer[1]%%$'\t'*}
stem=${answer[1]#*$'\t'}

if [[ $kind == command ]]; then
	local -i dashes=${words[(ie)--]}
	shift dashes words
	(( CURRENT -= dashes ))
	_normal
	return
fi

for line in "${(@)answer[2,-1]}"; do
	local word=${line%%$'\t'*} about=${line#*$'\t'}
	line=${word//:/\\:}${about:+:$about}
	if [[ $word == *= ]]; then unfinished+=($line); else finished+=($line); fi
done

compset -p $#stem
_describe -t values pitop finished -- unfinished -S '' && result=0
[[ $kind == files ]] && _files && result=0
return result
