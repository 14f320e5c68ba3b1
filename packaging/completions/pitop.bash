# shellcheck shell=bash
# Completion for pitop(1), on top of bash-completion. pitop itself knows the words.

_pitop() {
	# shellcheck disable=SC2034 # _init_completion sets them all
	local cur prev words cword
	_init_completion -n =: || return

	local program=${words[0]/#\~/$HOME} kind stem offer offers=() i
	{
		IFS=$'\t' read -r kind stem
		while IFS=$'\t' read -r offer _; do offers+=("$offer"); done
	} < <("$program" --complete "${words[@]:1:cword-1}" "$cur" 2>/dev/null)

	if [[ $kind == command ]]; then
		for ((i = 1; i < COMP_CWORD; i++)); do [[ ${COMP_WORDS[i]} == -- ]] && break; done
		_command_offset $((i + 1))
		return
	fi

	# Readline replaces only what follows the word's last = or :.
	local breaks=${COMP_WORDBREAKS//[^=:]/} kept=
	[[ $breaks ]] && kept=${cur%"${cur##*["$breaks"]}"}
	if [[ $kind == files ]]; then
		cur=${cur#"$stem"}
		_filedir
		offers+=("${COMPREPLY[@]}")
	fi
	COMPREPLY=()
	for offer in "${offers[@]}"; do
		offer=$stem$offer
		COMPREPLY+=("${offer#"$kept"}")
	done
	[[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
}

complete -F _pitop pitop
