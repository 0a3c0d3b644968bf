//! Reversible masking.

use std::collections::{BTreeMap, BTreeSet};

use checkrein_detect::{Kind, find, splits_digits};
use checkrein_sdk::prelude::*;

use crate::pattern::{Expression, Pattern};

/// The longest original that the host keeps.
const LONGEST: usize = 16_384;
/// How far a cut in a longer value moves to keep a run of digits whole.
const LEEWAY: usize = 64;
/// How many placeholders a reason names.
const NAMED: usize = 20;

const NOTE: &str = "Text such as [EMAIL_0123456789ab] stands for a value that is hidden from you. \
    Copy it exactly, brackets included, wherever you need the value. The value is put back before \
    anyone reads your reply and before a tool runs.";
const NOTED: State<bool> = State::new(Scope::Session, "noted");
const IS_OFFLINE: State<bool> = State::new(Scope::Session, "offline");

/// Hides personal data and secrets from the model's provider behind placeholders.
///
/// It reads messages, attachments and tool results. The model sees `[EMAIL_3f9a1c2b4d5e]`, and the
/// value is put back in its replies and tool calls. A model could send a secret away without ever
/// seeing it, so a person is asked before a key, token or password is put back into a shell command,
/// a fetch, a search or a tool of unknown kind, such as an MCP tool. Writes to files go on, and so do
/// commands in a sandbox that has no network, or has not yet been let through to any host. Its first
/// connection then asks.
///
/// It does not find names or street addresses. [Masking](masking.md) lists what it finds and misses.
///
/// ```yaml
/// kinds: [email, phone, api_key, token, private_key, password]
/// patterns:
///   - {name: employee, regex: 'EMP-\d{6}'}
///   - {name: vault_key, regex: 'vault: (?<value>\w{24})', secret: true}
/// except: [support@example.com]
/// except_patterns: ['@example\.org$']
/// on_secret_use: deny
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Mask {
    /// Which of `email`, `phone`, `card`, `iban`, `ssn`, `chinese_id`, `ip`, `api_key`, `token`,
    /// `private_key` and `password` to mask; all of them if missing.
    kinds: Option<Vec<String>>,
    /// Kinds of your own, each with a `name`, a `regex` and optionally `secret`. A match of under
    /// 4 bytes is left, and one that starts or ends inside a run of digits takes the whole run.
    /// The syntax is that of Rust's `regex-lite`, which has no look-around.
    patterns: Vec<Pattern>,
    /// Values that are never masked.
    except: BTreeSet<String>,
    /// A value in which one of these regular expressions matches is never masked.
    except_patterns: Vec<Expression>,
    /// What happens when a secret is put back into a call that can send it away: `ask` (the
    /// default), `deny` or `allow`.
    on_secret_use: SecretUse,
    /// Whether to tell the model, once, to copy placeholders exactly.
    explain: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum SecretUse {
    #[default]
    Ask,
    Deny,
    Allow,
}

#[derive(Deserialize)]
struct Start {
    sandbox: Sandbox,
}

#[derive(Deserialize)]
struct Sandbox {
    allow_network: bool,
    #[serde(default)]
    only_asks: bool,
}

impl Policy for Mask {
    const NAME: &str = "pii.mask";
    const PHASES: &[Phase] =
        &[Phase::Request, Phase::ToolResult, Phase::ToolCall, Phase::AgentStart, Phase::Network];
    const REUSABLE: bool = true;
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;
    const MASKS: bool = true;

    fn check(&self) -> Result<()> {
        if self.kinds()?.is_empty() && self.patterns.is_empty() {
            return Err("kinds and patterns are both empty, so nothing would be masked".into());
        }
        self.patterns.iter().try_for_each(Pattern::check)
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        if event.phase() == Phase::AgentStart {
            let start = event.require_tool_call()?.arguments_as::<Start>();
            let is_closed =
                start.is_ok_and(|start| !start.sandbox.allow_network || start.sandbox.only_asks);
            IS_OFFLINE.set(&(is_closed && event.origin() == Origin::User))?;
            return Ok(Verdict::Abstain);
        }
        if let Some((host, _)) = event.destination() {
            return self.judge_connection(&host);
        }
        if event.phase() == Phase::ToolCall {
            let call = event.require_tool_call()?;
            let verdict = self.judge_use(&call, &event.restored());
            let stays_inside = matches!(verdict, Verdict::Ask(_))
                && call.kind() == ToolKind::Shell
                && call.is_described()
                && !call.asks_for_rights()
                && IS_OFFLINE.get()?;
            if stays_inside && !IS_IN_USE.get()? {
                IS_IN_USE.set(&true)?;
            }
            return Ok(if stays_inside { Verdict::Abstain } else { verdict });
        }
        let texts = event.texts();
        let values = self.values(&texts)?;
        for (value, kind) in &values {
            effects::mask(value, kind);
        }
        if self.explain && !values.is_empty() && !NOTED.get()? {
            NOTED.set(&true)?;
            effects::remind(NOTE);
        }
        Ok(Verdict::Abstain)
    }
}

/// Whether a secret has been put into a command with no question, because nothing could be reached then.
const IS_IN_USE: State<bool> = State::new(Scope::Session, "in use");

impl Mask {
    /// Once a connection has been made, commands can send what they are given.
    fn judge_connection(&self, host: &str) -> Result<Verdict> {
        if !IS_OFFLINE.get()? {
            return Ok(Verdict::Abstain);
        }
        IS_OFFLINE.set(&false)?;
        Ok(match IS_IN_USE.get()? {
            true => Verdict::ask(format!(
                "A command was given a masked secret while there was no network, and could now send it to `{host}`."
            )),
            false => Verdict::Abstain,
        })
    }

    fn kinds(&self) -> Result<Vec<Kind>> {
        let Some(names) = &self.kinds else {
            return Ok(Kind::ALL.into());
        };
        let unknown = |name| {
            let known = Kind::ALL.map(Kind::name).join(", ").to_ascii_lowercase();
            format!("kinds has `{name}`, which is none of {known}").into()
        };
        names.iter().map(|name| Kind::named(name).ok_or_else(|| unknown(name))).collect()
    }

    fn is_secret(&self, kind: &str) -> bool {
        Kind::named(kind).is_some_and(Kind::is_secret)
            || self.patterns.iter().any(|pattern| pattern.secret && pattern.kind() == kind)
    }

    /// Each distinct value with its kind. A value of two kinds takes the secret one.
    fn values<'a>(&self, texts: &'a [String]) -> Result<BTreeMap<&'a str, String>> {
        let (kinds, mut values) = (self.kinds()?, BTreeMap::new());
        let mut add = |mut value: &'a str, kind: &str| -> Result<()> {
            if self.except.contains(value)
                || self.except_patterns.iter().any(|e| e.occurs_in(value))
            {
                return Ok(());
            }
            // Pieces of equal size, so that none is short.
            for left in (1..=value.len().div_ceil(LONGEST - 16 * LEEWAY)).rev() {
                let (piece, rest) = value.split_at(cut_near(value, value.len() / left)?);
                if values
                    .get(piece)
                    .is_none_or(|old: &String| !self.is_secret(old) && self.is_secret(kind))
                {
                    values.insert(piece, kind.to_owned());
                }
                value = rest;
            }
            Ok(())
        };
        for text in texts {
            for pattern in &self.patterns {
                let kind = pattern.kind();
                pattern.values(text).try_for_each(|value| add(value, &kind))?;
            }
            find(text, &kinds)
                .into_iter()
                .try_for_each(|found| add(&text[found.span], found.kind.name()))?;
        }
        Ok(values)
    }

    fn judge_use(&self, call: &Call, restored: &[(String, String)]) -> Verdict {
        let secrets = restored.iter().filter(|(_, kind)| self.is_secret(kind));
        let secrets: BTreeSet<&str> =
            secrets.map(|(placeholder, _)| placeholder.as_str()).collect();
        if secrets.is_empty()
            || matches!(call.kind(), ToolKind::Read | ToolKind::Write | ToolKind::Spawn)
        {
            return Verdict::Abstain;
        }
        let mut named = secrets.iter().take(NAMED).copied().collect::<Vec<_>>().join(", ");
        if secrets.len() > NAMED {
            named = format!("{named} and {} more", secrets.len() - NAMED);
        }
        let finding = format!("This call could send away a masked secret: {named}.");
        let remedy = "Have the program read it from a file or the environment";
        match self.on_secret_use {
            SecretUse::Ask => Verdict::ask(format!("{finding} That needs approval.")),
            SecretUse::Deny => Verdict::deny(format!("{finding} {remedy} instead.")),
            SecretUse::Allow => Verdict::Abstain,
        }
    }
}

/// A place at or just before `at` where a value can be cut so that the host replaces both sides.
fn cut_near(value: &str, at: usize) -> Result<usize> {
    let mut places = (at.saturating_sub(LEEWAY)..=at).rev();
    places.find(|at| value.is_char_boundary(*at) && !splits_digits(value, *at)).ok_or_else(|| {
        "a value is too long to mask whole, and cannot be cut inside a long run of digits; \
         narrow the pattern that matches it, or leave it out with `except_patterns`"
            .into()
    })
}

#[cfg(test)]
mod tests;
