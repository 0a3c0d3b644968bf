//! Real processes in real sandboxes.
//!
//! `cargo test -p checkrein-sandbox -- --include-ignored` also runs the tests that need
//! bubblewrap, namespaces or Landlock and, under `.ci/engines`, those that need Docker or Podman.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

/// Makes a test of each `async fn(Mode)`, for each of the modes named.
macro_rules! in_modes {
    ($modes:tt: $($test:ident),+ $(,)?) => { $(in_modes!(@test $test $modes);)+ };
    (@test $test:ident [$($mode:ident),+]) => { mod $test { $(in_modes!(@$mode $test);)+ } };
    (@bubblewrap $test:ident) => {
        #[tokio::test]
        #[ignore = "needs bubblewrap"]
        async fn bubblewrap() {
            super::$test(crate::machine::Mode::Bubblewrap).await;
        }
    };
    (@namespaces $test:ident) => {
        #[tokio::test]
        #[ignore = "needs user namespaces"]
        async fn namespaces() {
            super::$test(crate::machine::Mode::Namespaces).await;
        }
    };
    (@docker $test:ident) => {
        #[tokio::test]
        #[ignore = "needs Docker, from .ci/engines"]
        async fn docker() {
            super::$test(crate::machine::Mode::Docker).await;
        }
    };
    (@podman $test:ident) => {
        #[tokio::test]
        #[ignore = "needs Podman, from .ci/engines"]
        async fn podman() {
            super::$test(crate::machine::Mode::Podman).await;
        }
    };
    (@landlock $test:ident) => {
        #[tokio::test]
        #[ignore = "needs Landlock"]
        async fn landlock() {
            super::$test(crate::machine::Mode::Landlock).await;
        }
    };
    (@bare $test:ident) => {
        #[tokio::test]
        async fn bare() {
            super::$test(crate::machine::Mode::Bare).await;
        }
    };
}

mod commands;
mod containers;
mod environment;
mod everyday_git;
mod files;
mod git;
mod git_mirror;
mod machine;
mod network;
mod processes;
mod project;
mod setup;
mod toolchains;
