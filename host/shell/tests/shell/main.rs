//! Tests of `read`. No command in them is ever run.

mod fuzz;
mod limits;
mod table;
