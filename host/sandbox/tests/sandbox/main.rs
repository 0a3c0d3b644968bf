//! Real processes in real sandboxes.
//!
//! `cargo test -p checkrein-sandbox -- --include-ignored` also runs the tests that need
//! bubblewrap or Landlock.

#![allow(clippy::unwrap_used)]

/// Makes a test of each `async fn(Mode)`, for each of the modes named.
macro_rules! in_modes {
    ($modes:tt: $($test:ident),+ $(,)?) => { $(in_modes!(@test $test $modes);)+ };
    (@test $test:ident [$($mode:ident),+]) => { mod $test { $(in_modes!(@$mode $test);)+ } };
    (@bubblewrap $test:ident) => {
        #[tokio::test]
        #[ignore = "needs bubblewrap"]
        async fn bubblewrap() {
            super::$test(checkrein_sandbox::Mode::Bubblewrap).await;
        }
    };
    (@landlock $test:ident) => {
        #[tokio::test]
        #[ignore = "needs Landlock"]
        async fn landlock() {
            super::$test(checkrein_sandbox::Mode::Landlock).await;
        }
    };
    (@bare $test:ident) => {
        #[tokio::test]
        async fn bare() {
            super::$test(checkrein_sandbox::Mode::Bare).await;
        }
    };
}

mod commands;
mod environment;
mod files;
mod machine;
mod network;
mod processes;
mod project;
mod setup;
mod toolchains;
