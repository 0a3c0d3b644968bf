//! `checkrein diff` and `checkrein undo`.

use std::io;
use std::io::IsTerminal;
use std::path::PathBuf;

use checkrein_agent::History;
use checkrein_config::CommandError;
use checkrein_workspace::{MovedBranch, Restored, Selection};

use crate::exit::Exit;
use crate::terminal::{Colour, Keyboard, coloured, escape_line, note, print, print_table};

#[derive(clap::Args)]
pub struct DiffArgs {
    #[command(flatten)]
    chosen: SessionArgs,
    /// List the session's calls that changed files, with their numbers
    #[arg(long)]
    list: bool,
}

#[derive(clap::Args)]
pub struct UndoArgs {
    #[command(flatten)]
    chosen: SessionArgs,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    /// Also replace files that have been edited since. They are saved first
    #[arg(long)]
    force: bool,
}

#[derive(Default, clap::Args)]
struct SessionArgs {
    /// The start of a session's id [default: the latest here], and then files and folders [default: all]
    #[arg(value_name = "SESSION | PATH")]
    words: Vec<PathBuf>,
    /// Only this call, by its number in `diff --list`
    #[arg(long, value_name = "N", conflicts_with = "since")]
    call: Option<u32>,
    /// This call and all after it
    #[arg(long, value_name = "N")]
    since: Option<u32>,
    /// The workspace [default: the current folder]
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// Where checkpoints are kept [default: ~/.local/share/checkrein]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

impl UndoArgs {
    /// Those of `undo --yes`.
    pub fn of_all(dir: PathBuf, data_dir: PathBuf) -> Self {
        Self {
            chosen: SessionArgs {
                dir: Some(dir),
                data_dir: Some(data_dir),
                ..SessionArgs::default()
            },
            yes: true,
            force: false,
        }
    }
}

impl SessionArgs {
    fn open(self) -> Result<(History, Selection), CommandError> {
        let given = self.dir.unwrap_or(".".into());
        let folder = given.canonicalize().map_err(|error| {
            CommandError::usage(format!(
                "{} cannot be opened: {error}. Give a folder with --dir.",
                given.display()
            ))
        })?;
        let mut history = History::open(self.data_dir, &folder)?;
        let selection =
            history.select(&folder, &self.words, (self.call.or(self.since), self.call))?;
        Ok((history, selection))
    }
}

pub fn diff(DiffArgs { chosen, list }: DiffArgs) -> Result<Exit, CommandError> {
    let (history, selection) = chosen.open()?;
    if list && !history.steps.is_empty() {
        let rows = history.steps.iter().map(|step| {
            let files = step.changes.iter().filter(|it| !it.is_of_a_folder()).count();
            [
                step.number.to_string(),
                format!("{:.0}", step.at),
                files.to_string(),
                step.label.clone(),
            ]
        });
        print_table([["CALL", "AT", "FILES", "WHAT"].map(String::from)].into_iter().chain(rows))?;
        return Ok(Exit::Completed);
    }
    let (changed, top) = (history.changes(&selection)?, history.workspace.to_string_lossy());
    for file in &changed.files {
        print(&coloured(Colour::Yellow, &escape_line(&file.line(&top))))?;
        for line in file.diff.iter().flat_map(|it| it.lines()) {
            print(&match line.chars().next() {
                Some('+') => coloured(Colour::Green, &escape_line(line)),
                Some('-') => coloured(Colour::Red, &escape_line(line)),
                _ => escape_line(line),
            })?;
        }
    }
    changed.branches.iter().try_for_each(|it| print(&branch_line(it)))?;
    if changed.files.is_empty() {
        note_no_changes(&history)?;
    }
    Ok(Exit::Completed)
}

pub async fn undo(UndoArgs { chosen, yes, force }: UndoArgs) -> Result<Exit, CommandError> {
    let (mut history, selection) = chosen.open()?;
    let (mut restored, files) = history.preview(&selection, force)?;
    let (top, branches) = (history.workspace.to_string_lossy().into_owned(), history.branches()?);
    if !restored.changes.is_empty() {
        note(&format!(
            "After this undo in session {}, these files will have been:",
            history.session
        ));
        files.iter().for_each(|file| note(&format!("  {}", escape_line(&file.line(&top)))));
        if !yes && !is_confirmed().await? {
            note("Nothing was changed.");
            return Ok(Exit::Failed);
        }
        restored = history.undo(&selection, force)?;
    }
    let Restored { step, conflicts, failures, .. } = restored;
    match step {
        Some(step) => note(&format!(
            "Undone. `checkrein undo {} --call {step}` takes that back.",
            history.session
        )),
        None if conflicts.is_empty() && failures.is_empty() => note_no_changes(&history)?,
        None => {}
    }
    let conflicts = conflicts.into_iter().map(|path| {
        (path, "it has been edited since. --force replaces it, and saves it first".into())
    });
    let left: Vec<_> = conflicts.chain(failures).collect();
    left.iter().for_each(|(path, why)| {
        note(&escape_line(&format!("{} is left as it is: {why}.", path.display())))
    });
    branches.iter().for_each(|it| note(&format!("Git is left as it is: {}.", branch_line(it))));
    Ok(if left.is_empty() { Exit::Completed } else { Exit::Failed })
}

/// What became of a branch, with the commit that it had. It is escaped.
pub fn branch_line(MovedBranch { name, from, to }: &MovedBranch) -> String {
    let [from, to] =
        [from, to].map(|it| it.as_deref().map(|commit| checkrein_model::prefix(commit, 12)));
    escape_line(&match (from, to) {
        (Some(from), Some(to)) => format!("branch {name} moved from {from} to {to}"),
        (Some(from), None) => format!("branch {name} was deleted, and was at {from}"),
        (None, to) => format!("branch {name} was made, at {}", to.unwrap_or_default()),
    })
}

async fn is_confirmed() -> Result<bool, CommandError> {
    let keyboard = Keyboard::open().filter(|_| io::stdin().is_terminal());
    let mut keyboard = keyboard
        .ok_or_else(|| CommandError::usage("there is no terminal to ask at. Give --yes."))?;
    Ok(keyboard.confirm("Go on? [y/N] ").await?.unwrap_or(false))
}

fn note_no_changes(history: &History) -> Result<(), CommandError> {
    let earlier = history.earlier_with_changes()?.map(|id| format!(" Session {id} has some."));
    note(&format!(
        "No such changes of session {} stand.{}",
        history.session,
        earlier.unwrap_or_default()
    ));
    Ok(())
}
