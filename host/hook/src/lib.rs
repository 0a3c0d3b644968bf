//! An agent's own hook asks the server. This comes before each of the agent's actions, so it has no
//! async runtime and no framework for its arguments.
//!
//! Most agents go ahead when their hook fails, so every way out of this crate, a panic included,
//! answers in the agent's format. It refuses an action, and lets a turn end.

mod ask;
mod client;
mod condition;
mod dialect;
mod options;
mod packs;
mod payload;
mod reply;
mod review;
mod setup;
mod template;
mod transcript;

use std::ffi::OsString;
use std::io;
use std::io::{IsTerminal, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use checkrein_model::escape_line;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use self::client::Client;
use self::dialect::{AgentEvent, EventKind, Reader};
use self::options::{Options, USAGE};
use self::packs::Hook;
use self::payload::{Payload, RawPayload};
use self::reply::{HookDecision, Replier};

/// The name of the program that is only a hook, which is installed beside `checkrein`.
const PROGRAM: &str = "checkrein-hook";

/// The status that blocks an action in a dialect with `blocks_by_status`, whatever the event. It is
/// also the status for bad usage.
const BLOCKING_STATUS: i32 = 2;

/// The largest body that the server accepts.
const MAX_PAYLOAD_MIB: u64 = 32;

/// With the time to decline an approval, this is within 30 s, the shortest default limit of any agent.
const DEFAULT_DEADLINE: u64 = 25;

/// The action, once it is known, since a refusal's form depends on it.
static PAYLOAD: OnceLock<Payload> = OnceLock::new();
/// Its event, which is known even if the rest of the payload is malformed.
static EVENT: OnceLock<AgentEvent<'static>> = OnceLock::new();
/// The server's address, once it is being asked.
static SERVER: OnceLock<String> = OnceLock::new();
/// Held by the one thread that answers, until the process ends.
static ANSWERING: Mutex<()> = Mutex::new(());

/// Each hook's name on the command line, with a description if the name needs one.
pub fn agents() -> impl Iterator<Item = (&'static str, Option<&'static str>)> {
    packs::EMBEDDED.iter().map(|hook| (hook.name, hook.about))
}

/// Answers the payload on standard input, or prints the settings, and ends the process. `words`
/// are those after the program's name, or after `checkrein hook`.
pub fn main(words: impl IntoIterator<Item = OsString>) -> ! {
    let options = Options::read(words);
    if options.help {
        _ = writeln!(io::stdout(), "{USAGE}");
        std::process::exit(0);
    }
    let misused = |mistake| {
        format!("the hook's command line is wrong: {mistake}. See `checkrein hook --help`.")
    };
    let found = match &options.pack {
        Some(folder) => options.words.first().map(|name| {
            Hook::in_folder(folder, name, options.setup).unwrap_or_else(|cause| quit(&cause))
        }),
        None => options.words.iter().find_map(|name| Hook::embedded(name)),
    };
    let Some(found) = found else {
        quit(&misused(format!(
            "it names no agent. Give one of {}, or another with --pack",
            packs::names()
        )))
    };
    // The thread that keeps the deadline needs it too, until the process ends.
    let hook: &'static Hook = Box::leak(found.into());
    let client =
        || options.mistake.clone().map_or_else(|| Client::new(&options), |it| Err(misused(it)));
    if options.setup {
        client()
            .and_then(|it| setup::print(hook, &options, it.address()))
            .unwrap_or_else(|cause| quit(&cause));
        std::process::exit(0);
    }
    if let Some(mistake) = options.mistake.clone().filter(|_| io::stdin().is_terminal()) {
        quit(&misused(mistake));
    }

    std::panic::set_hook(Box::new(move |_| {
        answer_and_exit(hook, || failure("the hook crashed. Try again."))
    }));
    let decision = start_watchdog(hook, options.deadline.unwrap_or(DEFAULT_DEADLINE))
        .map_err(|error| format!("the hook cannot start: {error}."))
        .and_then(|()| judge(hook, client));
    answer_and_exit(hook, || {
        decision.unwrap_or_else(|cause| {
            ask::withdraw();
            failure(&cause)
        })
    })
}

fn judge(
    hook: &'static Hook,
    client: impl FnOnce() -> Result<Client, String>,
) -> Result<HookDecision, String> {
    let payload = read(hook).map_err(|flaw| {
        format!("the hook cannot read its payload: {flaw}. Install it with `checkrein hook {} --setup`.", hook.name)
    })?;
    let Some(payload) = payload else { return Ok(HookDecision::PLAIN_ALLOW) };
    let (payload, client) = (PAYLOAD.get_or_init(|| payload), client()?);
    SERVER.get_or_init(|| client.address().into());
    ask::ask(&client, &hook.agent, payload)
}

fn read(hook: &'static Hook) -> Result<Option<Payload>, String> {
    let (limit, mut bytes) = (MAX_PAYLOAD_MIB << 20, Vec::with_capacity(4096));
    io::stdin().take(limit + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    if bytes.len() as u64 > limit {
        return Err(format!("it is larger than {MAX_PAYLOAD_MIB} MiB"));
    }
    let json =
        serde_json::from_slice(&bytes).map_err(|error| format!("it is not JSON ({error})"))?;
    let event = payload::event_of(&hook.dialect, &json)?;
    if event.kind == EventKind::Ignored {
        return Ok(None);
    }
    let raw = RawPayload { event: *EVENT.get_or_init(|| event), json: &json };
    match hook.dialect.reader {
        Some(Reader::AutoReview) => review::read(raw.session()?, &json),
        None => raw.read(),
    }
    .map(Some)
}

/// Starts the thread that refuses when a signal comes or the deadline passes, whatever this one is blocked in.
fn start_watchdog(hook: &'static Hook, deadline: u64) -> io::Result<()> {
    let (mut signals, sender) = UnixStream::pair()?;
    signals.set_read_timeout(Some(Duration::from_secs(deadline)))?;
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::low_level::pipe::register(signal, sender.try_clone()?)?;
    }
    let watch = move || {
        let why = match signals.read_exact(&mut [0]) {
            Ok(()) => "the hook was interrupted".to_owned(),
            Err(_) => format!("no answer came within {deadline} s"),
        };
        answer_and_exit(hook, || match (ask::withdraw(), SERVER.get()) {
            (Some(objection), _) => HookDecision::Deny(objection.because(&why).to_string()),
            (None, Some(server)) => failure(&format!("{why}. Check the server at {server}.")),
            (None, None) => failure(&format!("{why}, and its payload was unfinished.")),
        })
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

fn failure(cause: &str) -> HookDecision {
    HookDecision::Deny(format!("Denied by Checkrein: {cause}"))
}

fn note(line: &str) {
    _ = writeln!(io::stderr(), "{line}");
}

/// Ends a hook that a person has started.
fn quit(cause: &str) -> ! {
    note(&format!("error: {}", escape_line(cause)));
    std::process::exit(BLOCKING_STATUS)
}

/// Answers and ends the process, unless another thread is doing so.
fn answer_and_exit(hook: &'static Hook, decision: impl FnOnce() -> HookDecision) -> ! {
    // A panic may have come about while this thread was answering.
    let _answering = (!std::thread::panicking())
        .then(|| ANSWERING.lock().unwrap_or_else(PoisonError::into_inner));
    let decision = decision();
    let (payload, ends_turn) =
        (PAYLOAD.get(), EVENT.get().is_some_and(|it| it.kind == EventKind::TurnEnd));
    let mut blocks = false;
    if let Some(reason) = decision.reason().filter(|_| ends_turn || payload.is_none()) {
        note(&escape_line(reason));
        // Where each event has its own form of refusal, only the status fits them all.
        blocks = hook.dialect.blocks_by_status == Some(true);
    }
    // A payload that could not be read is refused as a call would be.
    let call = || {
        hook.dialect
            .events()
            .find(|it| it.kind == EventKind::ToolCall)
            .filter(|_| decision.reason().is_some())
    };
    let event = EVENT.get().copied().filter(|_| ends_turn || payload.is_some()).or_else(call);
    let answer = event.and_then(|event| match (Replier { event, payload }) {
        replier if ends_turn => replier.to_turn_end(decision),
        replier => replier.to_action(&hook.agent, decision).unwrap_or_else(|reason| {
            note(&escape_line(&reason));
            blocks = true;
            None
        }),
    });
    blocks |= answer.is_some_and(|answer| writeln!(io::stdout(), "{answer}").is_err());
    // To block the end of a turn would keep the agent working for ever.
    std::process::exit(if blocks && !ends_turn { BLOCKING_STATUS } else { 0 })
}
