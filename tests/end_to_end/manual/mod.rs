//! The manual: its guides, its examples, its links, and the pages that come from the code.

mod examples;
mod generated;
mod guides;
mod links;
