//! The helper on its own, for this crate's tests. In production `checkrein` is the helper.

fn main() -> std::process::ExitCode {
    checkrein_sandbox::helper_main()
}
