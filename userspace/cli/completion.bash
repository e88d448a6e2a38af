# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Commands and options come from --help, so that this cannot fall behind.

# Adds the lines of standard input that fit. Not compgen -W, which would expand them.
_reprieve_offer() {
	local word
	while IFS= read -r word; do
		[[ $word == "$cur"* ]] && printf -v word %q "$word" && COMPREPLY+=("$word")
	done
}

_reprieve_units() {
	systemctl list-units --all --plain --no-legend --type=service,scope,slice 2>/dev/null |
		awk '{ print $1 }'
}

_reprieve_operand() {
	case $verb in
	info | debug | export)
		_reprieve_offer < <("$1" list 2>/dev/null | awk 'NR > 1 { print $1 }')
		;;
	enable | observe | disable | revert | status)
		if [[ $cur == */* ]]; then
			_reprieve_offer < <(compgen -d -- "/sys/fs/cgroup$cur" | cut -d/ -f5- | sed 's|^|/|')
		else
			_reprieve_offer < <(_reprieve_units)
		fi
		;;
	run) [[ $cur == */* ]] || _reprieve_offer < <(compgen -c -- "$cur") ;;
	esac
}

_reprieve() {
	local cur=${COMP_WORDS[COMP_CWORD]} prev=${COMP_WORDS[COMP_CWORD - 1]} verb=${COMP_WORDS[1]}
	COMPREPLY=()

	# Bash splits --unit=x into three words.
	[[ $prev == = ]] && prev=${COMP_WORDS[COMP_CWORD - 2]}
	[[ $cur == = ]] && cur=
	[[ $verb == -* ]] && verb=list
	if [[ $prev == -u || $prev == --unit ]]; then
		_reprieve_offer < <(_reprieve_units)
	elif [[ $cur == -* ]]; then
		_reprieve_offer < <("$1" "$verb" --help 2>/dev/null | sed -nE 's/^ +(-., )?(--[a-z-]+).*/\2/p')
	elif ((COMP_CWORD == 1)) || [[ $verb == help ]]; then
		_reprieve_offer < <("$1" --help | sed -nE 's/^  ([a-z]+) .*/\1/p')
	else
		_reprieve_operand "$1"
	fi
	return 0
}

complete -o default -F _reprieve reprieve
