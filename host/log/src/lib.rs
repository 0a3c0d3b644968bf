//! The log on standard error, and a command's own output.

mod line;
pub mod output;
mod queue;

use std::io;
use std::io::Write;
use std::sync::OnceLock;

use checkrein_config::CommandError;
use checkrein_model::escape_block;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

pub use self::line::Format;
use self::queue::Queue;

const LEVEL: &str = "CHECKREIN_LOG";
/// The target of the few lines that no level hides, such as where the server listens.
const NOTE: &str = "checkrein::note";

/// Set if the command is `serve`.
static SERVER_LOG: OnceLock<Queue> = OnceLock::new();

/// Starts the log. Libraries' own logs stay off at every level, since they may hold headers and bodies.
/// Only a server has a `format`.
pub fn start(format: Option<Format>, verbose: bool) -> Result<(), CommandError> {
    let usual = if format.is_some() { LevelFilter::INFO } else { LevelFilter::WARN };
    let chosen = std::env::var(LEVEL).ok().filter(|level| !level.is_empty());
    let chosen = chosen.map(|level| level.parse::<LevelFilter>()).transpose();
    let level = chosen.as_ref().ok().copied().flatten().unwrap_or(usual);
    let level = if verbose { LevelFilter::DEBUG } else { level };
    let targets =
        Targets::new().with_target("checkrein", level).with_target(NOTE, LevelFilter::INFO);
    let registry = tracing_subscriber::registry().with(targets);
    if let Some(format) = format {
        registry.with(SERVER_LOG.get_or_init(|| Queue::start(format))).init();
        std::panic::set_hook(Box::new(|panic| tracing::error!(target: NOTE, "{panic}")));
    } else {
        let log =
            tracing_subscriber::fmt::layer().with_writer(|| checkrein_terminal::held_log::Stderr);
        registry.with(log.without_time().with_target(false)).init();
    }
    let unknown = |_| {
        CommandError::usage(format!("{LEVEL} is not a level. Use off, error, warn, info or debug."))
    };
    chosen.map(drop).map_err(unknown)
}

/// Puts a line in the server's log. Returns false if this is no server.
fn try_log_note(line: &str) -> bool {
    SERVER_LOG.get().inspect(|_| tracing::info!(target: NOTE, "{line}")).is_some()
}

/// Says why the command ends.
pub fn fatal_error(fault: &CommandError) {
    if SERVER_LOG.get().is_some_and(|log| log.format == Format::Json) {
        return tracing::error!(target: NOTE, "{fault}");
    }
    flush();
    _ = writeln!(io::stderr(), "{}", escape_block(&fault.to_string()));
}

/// Must come before the process exits.
pub fn flush() {
    SERVER_LOG.get().inspect(|log| log.flush());
}
