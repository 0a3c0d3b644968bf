//! The hook's command line.

use std::ffi::OsString;
use std::path::PathBuf;

pub const USAGE: &str = "\
Answer an agent's own hook with a server's decision

Usage: checkrein-hook AGENT [--pack FOLDER] [--server URL] [--token-file FILE] [--deadline SECONDS] [--setup]

`checkrein hook --help` describes each of these.";

const MAX_DEADLINE: u64 = 86_400;

#[derive(Default)]
pub struct Options {
    /// Each word that is no option. One of them should name the hook.
    pub words: Vec<String>,
    pub pack: Option<PathBuf>,
    pub server: Option<String>,
    pub token_file: Option<PathBuf>,
    pub deadline: Option<u64>,
    pub setup: bool,
    pub help: bool,
    /// The first thing that is wrong. It repeats no word, since one may be a key.
    pub mistake: Option<String>,
}

impl Options {
    /// Reads on after a mistake, since the refusal must be in the format of the agent that is named.
    pub fn read(words: impl IntoIterator<Item = OsString>) -> Self {
        let (mut options, mut words) = (Self::default(), words.into_iter().peekable());
        while let Some(word) = words.next() {
            let word = word.to_string_lossy();
            let (name, mut joined) = match word.split_once('=').filter(|_| word.starts_with("--")) {
                Some((name, value)) => (name, Some(OsString::from(value))),
                None => (&*word, None),
            };
            let is_option = |word: &OsString| word.as_encoded_bytes().starts_with(b"-");
            let value = || {
                joined
                    .take()
                    .or_else(|| words.next_if(|it| !is_option(it)))
                    .ok_or(format!("{name} has no value"))
            };
            let mistake = options.take(name, value).err();
            options.mistake = options.mistake.take().or(mistake);
        }
        options
    }

    fn take(
        &mut self,
        name: &str,
        mut value: impl FnMut() -> Result<OsString, String>,
    ) -> Result<(), String> {
        match name {
            "--server" => self.server = Some(value()?.to_string_lossy().into()),
            "--token-file" => self.token_file = Some(value()?.into()),
            "--deadline" => {
                let seconds = value()?.to_str().and_then(|it| it.parse().ok());
                let seconds = seconds.filter(|it| (1..=MAX_DEADLINE).contains(it));
                self.deadline =
                    Some(seconds.ok_or(format!("--deadline takes 1 to {MAX_DEADLINE} seconds"))?);
            }
            "--pack" => self.pack = Some(value()?.into()),
            "--setup" => self.setup = true,
            "--help" | "-h" => self.help = true,
            // Every command of `checkrein` takes it, and a hook has no log.
            "--verbose" | "-v" => {}
            _ => {
                self.words.push(name.into());
                if self.words.len() > 1 {
                    return Err("it has a word that is neither an option nor the one agent".into());
                }
            }
        }
        Ok(())
    }
}
