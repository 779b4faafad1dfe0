# Completion of pm4 for fish. pm4 itself supplies the words.

function __pm4_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l answer ($words[1] __complete $words[2..] "$typed" 2>/dev/null)
    switch "$answer[1]"
        case files folders
            # Fish completes paths for a command that it does not know.
            complete --do-complete "__pm4_any_path $typed"
        case program
            set -e words[1..(contains --index -- -- $words)]
            complete --do-complete (string join ' ' -- (string escape -- $words) "$typed")
        case words
            string join \n -- $answer[2..]
    end
end

complete --command pm4 --no-files --arguments '(__pm4_complete)'
