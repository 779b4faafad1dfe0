#compdef pm4
# Completion of pm4 for zsh. pm4 itself supplies the words.

local -a answer
answer=("${(@f)$(${~words[1]} __complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2> /dev/null)}")
compset -P 1 '--*='

case $answer[1] in
  files) _files ;;
  folders) _files -/ ;;
  program)
    compset -N '--'
    _normal
    ;;
  words)
    shift answer
    answer=("${(@)${(@)answer#$IPREFIX}/$'\t'/:}")
    _describe word answer -M 'm:{a-zA-Z}={A-Za-z}'
    ;;
esac
