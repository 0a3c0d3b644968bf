//! `checkrein hook`: an agent's own hook asks the server.
//!
//! Most agents go ahead when their hook fails, so every way out of this module, a panic included,
//! answers in the agent's format. It refuses an action, and lets a turn end.

mod agent;
mod ask;
mod payload;
mod reply;
mod review;
mod setup;
mod transcript;

use std::io::{self, IsTerminal, Read, Write};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use checkrein_model::Phase;
use clap::{Parser, ValueEnum};

use self::agent::Agent;
use self::payload::{Payload, Sent};
use self::reply::Verdict;
use crate::client::{Client, ServerArgs};
use crate::exit::Fault;
use crate::{signals, terminal};

/// The status that blocks an action in Claude Code's format, whatever the event.
const BLOCKING_STATUS: i32 = 2;
/// The server takes no more.
const MAX_PAYLOAD_MIB: u64 = 32;
/// With the time to decline an approval, this is within Copilot's default limit of 30 s.
const USUAL_DEADLINE: u64 = 25;
/// `--setup` raises the agent's limit to match.
const SETUP_DEADLINE: u64 = 300;

/// The action, once it is known, since a refusal's form depends on it.
static PAYLOAD: OnceLock<Payload> = OnceLock::new();
/// Its kind, which is known even if the rest of the payload is malformed.
static PHASE: OnceLock<Phase> = OnceLock::new();

#[derive(Parser)]
pub struct HookArgs {
    /// Whose hook this is
    agent: Agent,

    /// The server's address, such as http://127.0.0.1:6767
    #[arg(long, value_name = "URL", env = "CHECKREIN_SERVER", hide_env_values = true)]
    server: Option<String>,

    /// A file that holds an agent key, used in place of CHECKREIN_TOKEN
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,

    /// Refuse after this long, approvals included [default: 25, or 300 with --setup]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    deadline: Option<u64>,

    /// Print the settings or extension that install the hook with these options
    #[arg(long)]
    pub setup: bool,
}

/// Runs a hook whose command line is in order, and otherwise returns. It comes before each of an
/// agent's actions, and describing the other commands would take longer than the decision.
pub fn answer_if_called() {
    let mut words = std::env::args_os().skip(1).peekable();
    if words.peek().is_some_and(|word| word == "hook")
        && let Ok(args @ HookArgs { setup: false, .. }) = HookArgs::try_parse_from(words)
    {
        hook(&args);
    }
}

/// Answers the payload on standard input, and ends the process.
pub fn hook(args: &HookArgs) -> ! {
    answer(args.agent, args.deadline.unwrap_or(USUAL_DEADLINE), || args.client())
}

/// Ends the process over a bad command line, with a refusal if an agent is running it as a hook.
pub fn misused(error: &clap::Error) -> ! {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let is_hook = words.first().is_some_and(|word| word == "hook")
        && !words.iter().any(|word| word == "--setup");
    let agent = words.iter().find_map(|word| Agent::from_str(word.to_str()?, true).ok());
    match agent.filter(|_| is_hook && error.use_stderr() && !io::stdin().is_terminal()) {
        // The words are not repeated to the model, since one may be a key.
        Some(agent) => answer(agent, USUAL_DEADLINE, || {
            Err(Fault::usage(format!(
                "the hook's command line is wrong: {}. See `checkrein hook --help`.",
                error.kind()
            )))
        }),
        // Its status is the one that blocks.
        None => error.exit(),
    }
}

impl HookArgs {
    fn client(&self) -> Result<Client, Fault> {
        let (server, token_file) = (self.server.clone(), self.token_file.clone());
        ServerArgs { server, token_file, data_dir: None }.agents_client()
    }

    pub fn print_setup(&self) -> Result<(), Fault> {
        let text = |path: PathBuf| {
            path.into_os_string()
                .into_string()
                .map_err(|_| Fault::usage("a path is not UTF-8. Rename it."))
        };
        // A repository can set variables for some agents' hooks, so the address is always written.
        let (server, deadline) =
            (self.client()?.address().to_owned(), self.deadline.unwrap_or(SETUP_DEADLINE));
        let mut argv = vec![text(std::env::current_exe()?)?];
        argv.extend(
            ["hook", self.agent.word(), "--server", &server, "--deadline", &deadline.to_string()]
                .map(String::from),
        );
        if let Some(file) = &self.token_file {
            argv.extend(["--token-file".into(), text(std::path::absolute(file)?)?]);
        }
        let (settings, place) = setup::settings(self.agent, &argv, deadline);
        io::stdout().write_all(settings.as_bytes())?;
        terminal::note(&place);
        Ok(())
    }
}

fn answer(agent: Agent, deadline: u64, client: impl FnOnce() -> Result<Client, Fault>) -> ! {
    std::panic::set_hook(Box::new(move |_| fail(agent, "the hook crashed. Try again.")));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime =
        runtime.unwrap_or_else(|error| fail(agent, &format!("the hook cannot start: {error}.")));
    match runtime.block_on(judge(agent, deadline, client)) {
        Ok(verdict) => conclude(agent, verdict),
        Err(fault) => fail(agent, &fault.cause()),
    }
}

async fn judge(
    agent: Agent,
    deadline: u64,
    client: impl FnOnce() -> Result<Client, Fault>,
) -> Result<Verdict, Fault> {
    let (interrupted, late) =
        (signals::interrupt()?, tokio::time::sleep(Duration::from_secs(deadline)));
    let mut given_up = std::pin::pin!(async {
        tokio::select! {
            () = interrupted => "the hook was interrupted".to_owned(),
            () = late => format!("no answer came within {deadline} s"),
        }
    });
    let payload = tokio::select! {
        payload = read(agent) => payload?,
        why = &mut given_up => return Err(Fault::usage(format!("{why}, and its payload was unfinished."))),
    };
    let Some(payload) = payload else { return Ok(Verdict::PLAIN) };
    let payload = PAYLOAD.get_or_init(|| payload);
    ask::ask(&client()?, agent, payload, given_up).await
}

async fn read(agent: Agent) -> Result<Option<Payload>, Fault> {
    let limit = MAX_PAYLOAD_MIB << 20;
    // Tokio's own stdin would change threads for each read.
    let reading = tokio::task::spawn_blocking(move || {
        let mut bytes = Vec::new();
        io::stdin().take(limit + 1).read_to_end(&mut bytes).map(|_| bytes)
    });
    let bytes = reading.await.map_err(io::Error::from)??;
    let json = match bytes.len() as u64 > limit {
        true => Err(format!("it is larger than {MAX_PAYLOAD_MIB} MiB")),
        false => {
            serde_json::from_slice(&bytes).map_err(|error| format!("it is not JSON ({error})"))
        }
    };
    let payload = json.and_then(|json| {
        let sent = Sent { agent, json: &json };
        sent.phase()?.map(|phase| sent.read(*PHASE.get_or_init(|| phase))).transpose()
    });
    payload.map_err(|flaw| {
        Fault::usage(format!("the hook cannot read its payload: {flaw}. Install it with `checkrein hook {} --setup`.", agent.word()))
    })
}

fn fail(agent: Agent, cause: &str) -> ! {
    conclude(agent, Verdict::Deny(format!("Denied by Checkrein: {cause}")))
}

/// Ends the process at once, since a read of standard input cannot be cancelled.
fn conclude(agent: Agent, verdict: Verdict) -> ! {
    let ends_turn = PHASE.get() == Some(&Phase::TurnEnd);
    let (payload, mut blocks) = (PAYLOAD.get(), false);
    if let Some(reason) = verdict.reason().filter(|_| ends_turn || payload.is_none()) {
        terminal::note(&terminal::escape_line(reason));
        // Where each event has its own form of refusal, only the status fits them all.
        blocks = agent.speaks_claude();
    }
    let answer = match payload {
        _ if ends_turn => reply::to_turn_end(agent, verdict),
        Some(payload) => reply::to_action(agent, payload, verdict),
        None => verdict.reason().map(|reason| reply::to_unread(agent, reason)),
    };
    blocks |= answer.is_some_and(|answer| writeln!(io::stdout(), "{answer}").is_err());
    // To block the end of a turn would keep the agent working for ever.
    std::process::exit(if blocks && !ends_turn { BLOCKING_STATUS } else { 0 })
}
