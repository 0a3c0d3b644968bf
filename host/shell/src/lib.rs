//! Finds the commands in shell text, so that no policy has to.
//!
//! `syntax` guards the parser, `walk` and `simple` follow its tree, `words` removes quoting, and
//! `launch` looks through the programs that run other programs. `folder`, `variables` and `queries` follow
//! what the text itself decides. [`code`] reads the JavaScript from
//! which some agents call their tools.

pub mod code;
mod folder;
mod functions;
mod isolate;
mod launch;
mod limits;
mod loops;
mod path;
mod programs;
mod queries;
mod reader;
mod reading;
mod redirect;
mod simple;
mod syntax;
mod variables;
mod walk;
mod words;

pub use path::normalise;
pub use reading::{Command, Reading, Word};

use limits::{Budget, Limits, Unreadable};

/// Reads `script` as if it started in `directory`. It never fails: what cannot be read is unknown.
pub fn read(script: &str, directory: &str) -> Reading {
    if script.len() > limits::TEXT_BYTES {
        return Unreadable::Size.into();
    }
    let mut budget = Budget::new(Limits::CALLER);
    let reading = reader::read(script, directory, &mut budget);
    if !budget.exceeded() {
        return reading;
    }
    let (script, directory) = (script.to_owned(), directory.to_owned());
    isolate::on_large_stack(move || {
        reader::read(&script, &directory, &mut Budget::new(Limits::WORKER))
    })
    .unwrap_or_else(Reading::from)
}
