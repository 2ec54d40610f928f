package aegis.workspace;

/**
 * Runs each command of a shell as a step of its own, and keeps the shell's state in a file between
 * them. So the state outlives a command that is killed and a sandbox that is stopped, and is a part
 * of each snapshot.
 */
final class ShellScript {
  /**
   * Only what differs from the sandbox's own variables is saved, since those change with each
   * sandbox.
   */
  private static final String BASH =
      """
      __state=${TMPDIR:-/tmp}/.aegis-shell __command=$1
      declare -A __given
      for __name in $(compgen -e); do __given[$__name]=${!__name}; done
      __known=" $(compgen -v) " __known=${__known//$'\\n'/ }
      __save() {
        { local __status=$? __name; set +eux; } 2>/dev/null
        [[ $__saved ]] && return $__status
        __saved=1 IFS=$' \\t\\n'
        {
          printf 'builtin cd -- %q\\n' "$PWD"
          for __name in $(compgen -v); do
            case $__name in __* | _ | PWD | BASH_* | FUNCNAME | PIPESTATUS | SHLVL) continue ;; esac
            if [[ ${__given[$__name]+set} ]]; then
              [[ ${!__name} == "${__given[$__name]}" ]] || declare -p "$__name"
            elif [[ $__name == OLDPWD || $__known != *" $__name "* ]]; then
              declare -p "$__name"
            fi
          done
          for __name in "${!__given[@]}"; do [[ ${!__name+set} ]] || echo "unset $__name"; done
          shopt -p extglob globstar nullglob expand_aliases
          declare -f
          alias -p
        } >|"$__state.$$" && command -p mv -f "$__state.$$" "$__state" || command -p rm -f "$__state.$$"
        return $__status
      } 2>/dev/null
      . "$__state" 2>/dev/null
      trap __save EXIT
      """;

  /** All is on one line, so that an error's line number is the command's own. */
  private static final String RUN_BASH = "eval \"$2\"; set --; eval \"$__command\"; __save";

  /** Without bash, functions are not kept, and every variable is exported. */
  private static final String CHOOSE =
      """
      command -v bash >/dev/null && exec bash -c "$3" bash "$1" "$2"
      __state=${TMPDIR:-/tmp}/.aegis-shell __command=$1
      [ -f "$__state" ] && command . "$__state" 2>/dev/null && cd -- "$__folder"
      trap 'export __folder="$PWD"; export -p >"$__state"' EXIT
      set -a --
      eval "$__command"
      """;

  private ShellScript() {}

  static Step step(String command) {
    return Step.of("sh", "-c", CHOOSE, "sh", command, BASH, RUN_BASH).withJoinedOutput();
  }
}
