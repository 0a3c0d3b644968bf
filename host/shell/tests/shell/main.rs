//! Tests of `read`. No command in them is ever run.

mod code;
mod fuzz;
mod limits;
mod sdk_paths;
mod table;
