//! Tells the host which programs an image has.

use std::io;
use std::path::Path;
use std::process::ExitCode;

use crate::find_program;

/// The second argument with which the helper only looks up the arguments after it.
pub(crate) const FIND_ARG: &str = "find";

/// Prints a JSON list with a path or a null for each name, if that is what was asked for.
pub(super) fn answer() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(2);
    arguments.next().filter(|argument| argument == FIND_ARG)?;
    let found: Vec<_> = arguments.map(|name| find_program(Path::new(&name))).collect();
    let printed = serde_json::to_string(&found)
        .map_err(io::Error::from)
        .and_then(|line| io::Write::write_all(&mut io::stdout(), format!("{line}\n").as_bytes()));
    Some(if printed.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
