//! The `google.` policies: what an agent may do through the tools of a Google Workspace MCP server.

mod calendar;
mod created;
mod drive;
mod gmail;
mod service;

checkrein_sdk::export_policies!(drive::Drive, gmail::Gmail, calendar::Calendar);
