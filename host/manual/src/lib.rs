//! Writes the parts of the manual that come from the code: commands, configuration keys and handlers.

pub mod commands;
pub mod editor_schema;
pub mod handlers;
pub mod keys;
mod table;
