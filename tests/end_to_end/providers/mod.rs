//! Providers that are found, signed for or run for real.

mod clouds;
mod environment;
mod llama;
