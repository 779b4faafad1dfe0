# Completion of pm4 for bash, with bash-completion. pm4 itself supplies the words.

_pm4() {
  local cur prev words cword
  _init_completion -n =: || return
  local answer index program=${words[0]}
  __expand_tilde_by_ref program
  mapfile -t answer < <("$program" __complete "${words[@]:1:cword-1}" "$cur" 2> /dev/null)
  [[ $cur == --*=* ]] && cur=${cur#*=}

  case ${answer[0]-} in
    files) _filedir ;;
    folders) _filedir -d ;;
    program)
      for ((index = 1; index < COMP_CWORD; ++index)); do [[ ${COMP_WORDS[index]} == -- ]] && break; done
      _command_offset $((index + 1))
      ;;
    words)
      answer=("${answer[@]:1}")
      answer=("${answer[@]%%$'\t'*}")
      # Bash replaces only what follows the equals sign.
      COMPREPLY=("${answer[@]#--*=}")
      ;;
  esac
}

complete -F _pm4 pm4
