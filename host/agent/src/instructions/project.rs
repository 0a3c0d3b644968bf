//! The project's instructions, commands and skills, which a CLI would find for itself.

use std::fs;
use std::path::{Path, PathBuf};

use checkrein_sandbox::Command;

use crate::script::script;

/// How much of all this the agent is given.
pub const MAX_BYTES: usize = 64 << 10;
const MAX_LISTED: usize = 200;

/// Of these, the first that a folder has counts.
const INSTRUCTIONS: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
const SKILLS: [&str; 2] = [".agents/skills", ".claude/skills"];
const COMMANDS: &str = ".claude/commands";

/// Takes pairs of a kind and a path.
const PRINT: &str = r#"while [ $# -gt 0 ]; do
  if [ ! -f "$2" ] || [ ! -r "$2" ]; then :
  elif [ "$1" = instructions ]; then
    printf '\n\nThe instructions in %s:\n\n' "$2"; cat < "$2"
  else
    printf '\n\nThere is a %s in %s. Read it when the task names it or calls for it.' "$1" "$2"
    while IFS= read -r line; do
      case $line in description:*) printf '%s' "${line#description:}"; break;; esac
    done < "$2"
  fi
  shift 2
done"#;

/// A command that prints the project's instructions, commands and skills as paragraphs, unless there
/// are none. The host only looks at file names, since a link in the project must be followed inside the
/// sandbox.
pub fn print_command(workspace: &Path, home: &Path) -> Option<Command> {
    let depth = workspace.ancestors().position(|it| it.join(".git").exists()).unwrap_or(0);
    let folders: Vec<_> = workspace.ancestors().take(depth + 1).collect();
    let first_in =
        |folder: &&Path| INSTRUCTIONS.iter().map(|name| folder.join(name)).find(|it| it.exists());
    let instructions = folders.iter().rev().filter_map(first_in).map(|path| ("instructions", path));
    let skill_folders =
        folders.iter().chain([&home]).flat_map(|it| SKILLS.map(|name| it.join(name)));
    let skills = skill_folders.flat_map(entries).map(|skill| ("skill", skill.join("SKILL.md")));
    let commands =
        folders.iter().flat_map(|it| entries(it.join(COMMANDS))).map(|it| ("command", it));
    let found = instructions.chain(skills.chain(commands).take(MAX_LISTED));
    let found: Vec<_> =
        found.flat_map(|(kind, path)| [kind.into(), path.to_string_lossy().into_owned()]).collect();
    (!found.is_empty())
        .then(|| script(PRINT, &Vec::from_iter(found.iter().map(String::as_str)), String::new()))
}

fn entries(folder: PathBuf) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    paths
}
