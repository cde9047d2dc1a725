#!/usr/bin/env bash
# Completion for gpuvp. It reads commands and options from gpuvp's own help, so it suits every release and build.

_gpuvp_offer() {
  mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

# When nothing is offered, the shell completes a file name.
_gpuvp() {
  local program=${COMP_WORDS[0]/#\~/$HOME} command=${COMP_WORDS[1]} word=$2 previous=$3
  COMPREPLY=()
  if ((COMP_CWORD == 1)); then
    _gpuvp_offer "$("$program" --help | sed -n 's/^  \([a-z]\+\)  .*/\1/p') --help --version" "$word"
    return
  fi
  # What follows `--` is the simulated program's.
  [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *" -- "* ]] || return 0

  case $command,$previous in
    cc,*) ;;
    lab,lab) _gpuvp_offer "list start check" "$word" ;;
    lab,start | lab,check) _gpuvp_offer "$("$program" lab list | sed -n 's/^ *\([0-9]\+\) .*/\1/p')" "$word" ;;
    *,--backend) _gpuvp_offer "auto cpu cuda" "$word" ;;
    *,--check) _gpuvp_offer "races uninitialized" "$word" ;;
    *,--emit) _gpuvp_offer "vcd bus profile" "$word" ;;
    *)
      [[ $word == -* ]] || return 0
      _gpuvp_offer "$("$program" "$command" --help 2>/dev/null | grep -oE '^  -[^ ]+' | tr , ' ')" "$word"
      ;;
  esac
}

complete -o default -F _gpuvp gpuvp
