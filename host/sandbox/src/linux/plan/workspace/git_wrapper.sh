#!/bin/sh
# Stands before git on the sandbox's PATH, in a repository some of whose files cannot be written.
#
# Git moves HEAD and the index even where it fails to write a file, and so stops part way. Here, hidden files
# and the user's changes to read-only files are left alone, as in a sparse checkout. A command that would have
# to change another read-only file is refused before it starts.

set -f
newline='
'
IFS=:
real=
for folder in $PATH; do
  if [ -f "$folder/git" ] && [ -x "$folder/git" ] && [ ! -e "$folder/.checkrein" ]; then
    real=$folder/git
    break
  fi
done
IFS=$newline
[ -n "$real" ] || { echo 'git: not found' >&2; exit 127; }

# Git's own options are kept as references to variables, so that `eval` never reads their text.
options='' count=0 takes_value=''
while [ $# -gt 0 ]; do
  case $takes_value:$1 in
    :-C | :-c | :--git-dir | :--work-tree | :--namespace | :--config-env) takes_value=yes ;;
    yes:* | :-*) takes_value= ;;
    *) break ;;
  esac
  count=$((count + 1))
  eval "option$count=\$1"
  options="$options \"\$option$count\""
  shift
done
git() { eval "\"\$real\" $options \"\$@\""; }
pass_on() { eval "exec \"\$real\" $options \"\$@\""; }

case $1:$2 in
  stash:list | stash:show | stash:drop | stash:clear | *:-h | *:--help) pass_on "$@" ;;
  am:* | bisect:* | checkout:* | cherry-pick:* | merge:* | pull:*) ;;
  rebase:* | reset:* | restore:* | revert:* | stash:* | switch:*) ;;
  *) pass_on "$@" ;;
esac
if ! git config --get checkrein.wrapped >/dev/null 2>&1 || ! top=$(git rev-parse --show-toplevel 2>/dev/null); then
  pass_on "$@"
fi
at_top() { git -C "$top" -c core.quotePath=false "$@"; }

# Prints those of the names on stdin that cannot be written.
read_only() {
  while read -r name; do
    path=$top/$name
    while [ -L "$path" ] || [ ! -e "$path" ]; do path=${path%/*}; done
    [ -w "$path" ] || printf '%s\n' "$name"
  done
}

# Prints a glob that matches just the name $1.
literal() {
  rest=$1
  while plain=${rest%%[][*?\\ ]*} && [ "$plain" != "$rest" ]; do
    rest=${rest#"$plain"}
    printf '%s\\%s' "$plain" "${rest%"${rest#?}"}"
    rest=${rest#?}
  done
  printf %s "$rest"
}

# Prints the commits whose files the command would take, as arguments of `git diff`.
changes() {
  verb=$1 words='' is_hard=''
  shift
  for word; do
    case $word in
      -) words='@{-1}' ;;
      --hard | --keep | --merge) is_hard=yes ;;
      --) [ "$verb" != checkout ] || return ;;
      --abort | --continue | --quit | --skip | --dry-run) return ;;
      -*) ;;
      *) words=$words$newline$word ;;
    esac
  done
  case $verb in
    pull)
      # shellcheck disable=SC2086 # Each line is a word.
      git fetch --quiet $words 2>/dev/null && echo HEAD...FETCH_HEAD
      return ;;
    merge | rebase) words=${words:-'@{upstream}'} ;;
    reset) [ -n "$is_hard" ] || return ;;
  esac
  for word in $words; do
    commit=$(git rev-parse --quiet --verify "$word^{commit}" 2>/dev/null) ||
      commit=$(git for-each-ref --count=1 --format='%(objectname)' "refs/remotes/*/$word")
    case $verb:$commit in
      *:) ;;
      merge:*) echo "HEAD...$commit" ;;
      cherry-pick:* | revert:*) echo "$commit^!" ;;
      checkout:* | switch:* | rebase:* | reset:*) echo "HEAD..$commit" ;;
    esac
  done
}

# A sparse checkout of the user's own, or files that they have git skip, must stay as they are set.
patterns=$(git rev-parse --absolute-git-dir)/info/sparse-checkout
mark='# Written by Checkrein. It has no effect outside the sandbox.'
first_line=$mark
[ ! -e "$patterns" ] || read -r first_line <"$patterns"
case $first_line$newline$(at_top ls-files -t) in
  *"${newline}S "*) can_skip= ;;
  "$mark$newline"*) can_skip=yes ;;
  *) can_skip= ;;
esac

blocked=$(for range in $(changes "$@"); do
  at_top diff --name-only --no-renames --ignore-submodules "$range" -- ${can_skip:+':(exclude,attr:filter=checkrein)'} 2>/dev/null
done | read_only)
if [ -n "$blocked" ]; then
  echo "error: git $1 would change these files, which are read-only in this sandbox:" >&2
  # shellcheck disable=SC2086 # Each line is a word.
  printf '\t%s\n' $blocked >&2
  echo 'Nothing was changed. Ask the user to run this command outside the sandbox.' >&2
  exit 1
fi

# A stash of untracked files would try to remove the read-only ones too.
if [ "$1" = stash ]; then
  for word; do
    case $word in --include-untracked | -u* | -[qk]u*) ;; *) continue ;; esac
    for name in $(at_top ls-files --others --exclude-standard | read_only); do
      case $2 in
        push) ;;
        -*) shift && set -- stash push "$@" ;;
        *) break ;;
      esac
      set -- "$@" ":(top,literal,exclude)$name"
    done
    break
  done
fi

[ -n "$can_skip" ] || pass_on "$@"
changed=$(at_top diff --name-only --no-renames --ignore-submodules HEAD 2>/dev/null | read_only)
set_skipped() {
  {
    at_top ls-files -z -- ':(attr:filter=checkrein)'
    for name in $changed; do at_top ls-files -z -- ":(literal)$name"; done
  } | at_top update-index -z "$1" --stdin 2>/dev/null
}
restore() {
  set_skipped --no-skip-worktree
  rm -f "$patterns" 2>/dev/null
}
mkdir -p "${patterns%/*}" 2>/dev/null
{
  printf '%s\n' "$mark" '/*'
  git config --get-all checkrein.hidden | while read -r glob; do printf '!%s\n' "$glob"; done
  for name in $changed; do printf '!/%s\n' "$(literal "$name")"; done
} >"$patterns" || pass_on "$@"
trap restore EXIT
trap 'exit 130' HUP INT TERM
set_skipped --skip-worktree
git -c core.sparseCheckout=true -c core.sparseCheckoutCone=false -c sparse.expectFilesOutsideOfPatterns=true "$@"
