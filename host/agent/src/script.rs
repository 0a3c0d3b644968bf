//! Shell text as a command for the sandbox.

use checkrein_config::ShellSettings;
use checkrein_sandbox::Command;

/// The script arrives on standard input, since one argument can hold only 128 KiB.
const SHELL: &str = r#"exec 2>&1; exec "${1:-$(command -v bash || echo sh)}" -c 'eval "$(cat)"'"#;

/// Runs shell text in the configured shell, with its errors among its output.
pub fn shell_command(shell: &ShellSettings, text: String) -> Command {
    let program = shell.program.as_ref().map(|it| it.to_string_lossy()).unwrap_or_default();
    script(SHELL, &[&program], text)
}

/// Runs the host's own `text` in `/bin/sh`. The arguments are `$1` and so on, and never syntax.
pub fn script(text: &str, arguments: &[&str], stdin: String) -> Command {
    let argv = ["/bin/sh", "-c", text, "sh"]
        .into_iter()
        .chain(arguments.iter().copied())
        .map(String::from);
    Command { argv: argv.collect(), stdin: stdin.into_bytes(), ..Command::default() }
}
