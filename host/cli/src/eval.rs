//! `checkrein eval`.

use std::fs::File;
use std::io;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use checkrein_api::DecisionResponse;
use checkrein_authoring::offline::{Line, OfflineSessions};
use checkrein_config::CommandError;
use checkrein_gateway::GrantedCalls;
use checkrein_model::{Decision, Objection};
use checkrein_setup::Setup;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::config_args::ConfigArgs;
use crate::exit::Exit;
use crate::terminal;

const MAX_LINE_BYTES: u64 = 64 << 20;

#[derive(clap::Args)]
pub struct EvalArgs {
    /// The file of events; standard input if it is absent or `-`
    pub events: Option<PathBuf>,

    #[command(flatten)]
    pub config: ConfigArgs,
}

/// A line that cannot be read is denied, so that every later answer stays beside its event.
pub async fn eval(args: EvalArgs) -> Result<Exit, CommandError> {
    let setup = Setup::load(&args.config.into()).await?;
    let Setup { providers, config, .. } = &setup;
    let services =
        GrantedCalls::new(providers.clone(), config.gateway, config.llm.default_model.clone());
    let mut sessions = OfflineSessions::new(setup, services)?;
    let path = args.events.filter(|path| path != Path::new("-"));
    let name = path.as_deref().unwrap_or(Path::new("stdin")).display().to_string();
    let unreadable = |error: io::Error| {
        CommandError::usage(format!("{name} cannot be read: {error}. Check its path."))
    };
    let source: Box<dyn Read> = match &path {
        Some(path) => Box::new(File::open(path).map_err(unreadable)?),
        None => Box::new(io::stdin()),
    };
    let mut input = BufReader::new(
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source),
    );

    let mut exit = Exit::Completed;
    for number in 1.. {
        let Some(text) = next_line(&mut input).map_err(unreadable)? else { break };
        let answer = match text.and_then(|text| Line::parse(&text)) {
            Ok(None) => continue,
            Ok(Some(line)) => sessions.decide(line).await,
            Err(mistake) => Err(mistake),
        };
        let answer = answer.unwrap_or_else(|mistake| {
            terminal::note(&terminal::escape_line(&format!("{name}:{number}: {mistake}")));
            exit = Exit::Usage;
            DecisionResponse::objecting(
                Decision::Deny,
                Objection::by_host(format!("line {number}: {mistake}")),
            )
        });
        if !terminal::try_print(&(serde_json::to_string(&answer)? + "\n"))? {
            break;
        }
    }
    Ok(exit)
}

fn next_line(input: &mut impl BufRead) -> io::Result<Option<Result<String, String>>> {
    let mut bytes = Vec::new();
    let count = input.take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes)? as u64;
    if count == MAX_LINE_BYTES && !bytes.ends_with(b"\n") {
        input.skip_until(b'\n')?;
        return Ok(Some(Err(
            "the line is longer than 64 MiB. Put each event on a line of its own.".into(),
        )));
    }
    let text = checkrein_model::decode(&bytes)
        .map_err(|_| "this is not UTF-8 text. Save the file as UTF-8.".into());
    Ok((count > 0).then_some(text))
}
