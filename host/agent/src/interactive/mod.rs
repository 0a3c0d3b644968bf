//! An agent with its own interface, joined to a person's terminal.

mod servers;

use std::{env, io};

use checkrein_gateway::typed_digest;
use checkrein_sandbox::{Command, Process, Sandbox, TerminalInput, TerminalOutput};
use checkrein_terminal::{Input, Output, Terminal};
use tokio::io::AsyncReadExt;
use tokio::sync::mpsc;

use self::servers::DevServers;
use crate::RunError;
use crate::context::RunContext;

/// What the agent is told of the person's terminal and editor.
const TERMINAL_VARIABLES: [&str; 9] = [
    "TERM",
    "COLORTERM",
    "COLORFGBG",
    "NO_COLOR",
    "TERM_PROGRAM",
    "TERM_PROGRAM_VERSION",
    "VTE_VERSION",
    "EDITOR",
    "VISUAL",
];
/// How many pieces of output may wait for the terminal before the agent is made to wait too.
const BACKLOG: usize = 16;
/// Esc and Ctrl-C, as plain bytes and in the two protocols that terminals have for keys.
const INTERRUPTS: [&[u8]; 5] = [b"\x1b", b"\x03", b"\x1b[27u", b"\x1b[99;5u", b"\x1b[27;5;99~"];
const COMPLAINT_BYTES: u64 = 2000;

/// How a person uses an agent.
pub struct Interactive {
    /// Their terminal.
    pub terminal: Terminal,
    /// Their arguments for the agent's program, which follow the pack's.
    pub args: Vec<String>,
    /// Whether the run's model was named. If not, an agent that can makes its own choice.
    pub model_is_chosen: bool,
}

impl Interactive {
    /// Runs the agent until it ends, and gives its exit status, or none if it was ended from outside. By then the
    /// terminal has been restored.
    pub(crate) async fn converse(
        &self,
        mut command: Command,
        RunContext { governor, cancellation, files, .. }: RunContext<'_>,
        sandbox: &dyn Sandbox,
    ) -> Result<Option<i32>, RunError> {
        // Any of the arguments may be a first prompt.
        for text in self.args.iter().filter(|it| !it.starts_with('-')) {
            governor.note_typed(typed_digest(text)).await?;
        }
        command.argv.extend(self.args.iter().cloned());
        let variables = TERMINAL_VARIABLES
            .into_iter()
            .filter_map(|name| Some((name.into(), env::var(name).ok()?)));
        command.env.splice(..0, variables);
        let inbound = tokio::net::UnixListener::bind(sandbox.inbound_socket())?;

        let (screen, shown) = mpsc::channel(BACKLOG);
        let mut input = self.terminal.attach(shown);
        let Some(Input::Resized(size)) = input.recv().await else {
            return Err(io::Error::other("the terminal has gone").into());
        };
        let Process { stdout, stderr, mut tree } =
            sandbox.spawn(Command { terminal: Some((size.rows, size.columns)), ..command })?;
        let (keys, mut output) = tree.terminal(stdout);
        let mut servers = DevServers::new(inbound, keys.clone(), self.terminal.clone());

        let show = async {
            while let Some(next) = output.next().await? {
                _ = match next {
                    TerminalOutput::Printed(bytes) => screen.send(Output::Printed(bytes)).await,
                    TerminalOutput::Suspended => screen.send(Output::Suspended).await,
                    TerminalOutput::Listening(ports) => {
                        servers.set_ports(&ports);
                        continue;
                    }
                };
            }
            tree.wait().await
        };
        let type_keys = async {
            while let Some(next) = input.recv().await {
                _ = keys.send(match next {
                    // The key that submits it comes next, so the gateway knows of the text before the agent can send it.
                    Input::Submitted(text) => {
                        _ = governor.note_typed(typed_digest(&text)).await;
                        continue;
                    }
                    Input::Keys(bytes) => {
                        if INTERRUPTS.contains(&&bytes[..]) {
                            files.interrupt();
                        }
                        TerminalInput::Keys(bytes)
                    }
                    Input::Resized(size) => TerminalInput::Resize(size.rows, size.columns),
                    Input::Resumed => TerminalInput::Resume,
                });
            }
        };
        let status = tokio::select! {
            status = show => status.map(Some),
            () = type_keys => Ok(None),
            () = cancellation.wait() => Ok(None),
        };
        drop((screen, output));
        tree.kill().await;
        while input.recv().await.is_some() {}

        // Only the sandbox's helper writes here, when the program cannot start.
        let mut complaint = Vec::new();
        stderr.take(COMPLAINT_BYTES).read_to_end(&mut complaint).await?;
        match status? {
            Some(125..=127) if !complaint.is_empty() => {
                Err(io::Error::other(String::from_utf8_lossy(complaint.trim_ascii())).into())
            }
            status => Ok(status),
        }
    }
}
