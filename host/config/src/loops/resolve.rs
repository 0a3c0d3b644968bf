//! From a loop's settings and its template to what a run obeys.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::Duration;

use checkrein_model::hint;
use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::{Gate, LoopSettings, Template};
use crate::schema::Problem;
use crate::{AgentSettings, DEFAULTS, Mistakes};

const BUILT_IN: [(&str, Template); 3] =
    [("standard", Template::Standard), ("goal", Template::Goal), ("mission", Template::Mission)];
const MAX_CUSTOM: usize = 20;
const MAX_GATES: usize = 20;

const WRITTEN_TEMPLATES: &str = include_str!("../../../../presets/loops.yaml");

static TEMPLATES: LazyLock<HashMap<Template, LoopSettings>> =
    LazyLock::new(|| serde_yaml::from_str(WRITTEN_TEMPLATES).expect("tests read it"));

/// Who decides that there is another round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    /// The gates.
    Gates,
    /// The test command and the verifier.
    Goal,
    /// The same, story by story.
    Mission,
}

/// A loop with every default filled in. The fields are those of [`LoopSettings`].
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the settings describe them")]
pub struct Loop {
    pub id: String,
    pub name: String,
    pub driver: Driver,
    pub gates: Vec<LoopGate>,
    pub max_rounds: u32,
    pub test_command: Option<String>,
    pub test_timeout: Duration,
    pub verifier: bool,
    pub guidance: Option<String>,
    pub max_retries_per_story: u32,
}

/// A gate that is on.
#[derive(Clone, Debug)]
pub struct LoopGate {
    /// Its key under `gates`.
    pub key: String,
    /// Its handler, which is also its policy's name.
    pub handler: String,
    /// Its policy entry.
    pub entry: Value,
}

impl Loop {
    /// The loop of a run that has chosen none. It has no gates, but other policies may still ask for turns.
    pub fn none() -> Self {
        Self::new("", &LoopSettings::default())
    }

    /// Each template, as `presets/loops.yaml` has it.
    pub fn templates() -> Value {
        serde_yaml::from_str(WRITTEN_TEMPLATES).unwrap_or_default()
    }

    /// Lays a loop's settings over its template.
    pub fn new(id: &str, own: &LoopSettings) -> Self {
        let built_in = BUILT_IN.iter().find(|(name, _)| *name == id).map(|(_, template)| *template);
        let template = built_in.or(own.template).unwrap_or(Template::Blank);
        let usual = &TEMPLATES[&template];
        Self {
            id: id.into(),
            name: own.name.clone().unwrap_or(id.into()),
            driver: match template {
                Template::Goal => Driver::Goal,
                Template::Mission => Driver::Mission,
                _ => Driver::Gates,
            },
            gates: gates(usual.gates.iter().chain(&own.gates)),
            max_rounds: own.max_rounds.or(usual.max_rounds).unwrap_or(100),
            test_command: own.test_command.clone(),
            test_timeout: Duration::from_secs(own.test_timeout_seconds.unwrap_or(600)),
            verifier: own.verifier.unwrap_or(true),
            guidance: own.guidance.clone(),
            max_retries_per_story: own.max_retries_per_story.unwrap_or(3),
        }
    }

    fn problems(&self, own: &LoopSettings) -> Vec<Problem> {
        let is_built_in = BUILT_IN.iter().any(|(name, _)| *name == self.id);
        let (unchecked, is_on) = (self.driver == Driver::Gates, own.enabled != Some(false));
        let has = |key: &String| self.gates.iter().any(|gate| gate.handler == gate_handler(key));
        let clash = DEFAULTS.exclusive_gates.iter().find(|keys| keys.iter().all(has));
        let clash_message = clash.map(|keys| {
            format!("`{}` cannot be on together. Set one to `false`.", keys.join("` and `"))
        });
        let word =
            "use up to 64 small letters, digits, `_` and `-`, beginning with neither of those two.";
        let checking =
            "only a loop of the kind `goal` or `mission` has this. Remove it, or set `template`.";
        let checks = [
            (!is_word(&self.id), "", word),
            (own.slash_command.as_deref().is_some_and(|it| !is_word(it)), "slash_command", word),
            (
                is_built_in && own.template.is_some(),
                "template",
                "a built-in loop is its own template. Remove it.",
            ),
            (
                is_on && unchecked && self.gates.is_empty(),
                "",
                "this loop has no gate. Add `template` or `gates`.",
            ),
            (
                own.test_command.as_ref().is_some_and(|it| it.trim().is_empty()),
                "test_command",
                "a blank command would pass. Give one.",
            ),
            (self.gates.len() > MAX_GATES, "gates", "a loop can have 20 gates. Remove some."),
            (clash.is_some(), "gates", clash_message.as_deref().unwrap_or_default()),
            (unchecked && own.test_command.is_some(), "test_command", checking),
            (unchecked && own.test_timeout_seconds.is_some(), "test_timeout_seconds", checking),
            (unchecked && own.verifier.is_some(), "verifier", checking),
            (unchecked && own.guidance.is_some(), "guidance", checking),
            (
                self.driver != Driver::Mission && own.max_retries_per_story.is_some(),
                "max_retries_per_story",
                "only a mission has stories. Remove it.",
            ),
        ];
        let found = checks.into_iter().filter(|(holds, ..)| *holds);
        found
            .map(|(_, key, message)| Problem::new(&[key], format!("loop `{}`: {message}", self.id)))
            .collect()
    }
}

fn gates<'a>(written: impl Iterator<Item = (&'a String, &'a Option<Gate>)>) -> Vec<LoopGate> {
    let mut merged: IndexMap<String, (&String, Map<String, Value>)> = IndexMap::new();
    for (key, gate) in written {
        let handler = gate_handler(key);
        if let Some(Gate::Switch(false)) = gate {
            merged.shift_remove(&handler);
            continue;
        }
        let (_, params) = merged.entry(handler).or_insert((key, Map::new()));
        if let Some(Gate::Params(more)) = gate {
            params.extend(more.clone());
        }
    }
    let gate = |(handler, (key, params)): (String, (&String, _))| {
        let entry = json!({"handler": handler, "factory_params": params, "final": false});
        LoopGate { key: key.clone(), handler, entry }
    };
    merged.into_iter().map(gate).collect()
}

fn gate_handler(key: &str) -> String {
    if key.contains('.') { key.into() } else { format!("{}{key}", DEFAULTS.gate_prefix) }
}

fn is_word(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    text.len() <= 64
        && text.starts_with(is_plain)
        && text.chars().all(|c| is_plain(c) || "_-".contains(c))
}

impl AgentSettings {
    /// Each loop that can be chosen, with its slash command.
    pub fn enabled_loops(&self) -> impl Iterator<Item = (&str, &str)> {
        let unwritten =
            BUILT_IN.iter().map(|(id, _)| *id).filter(|id| !self.loops.contains_key(*id));
        let written = self.loops.iter().filter(|(_, own)| own.enabled != Some(false));
        let written = written.map(|(id, own)| (&**id, own.slash_command.as_deref().unwrap_or(id)));
        unwritten.map(|id| (id, id)).chain(written)
    }

    /// The loop of this name, or else why it cannot be chosen.
    pub fn find_loop(&self, id: &str) -> Result<Loop, String> {
        let ids = || self.enabled_loops().map(|(id, _)| id);
        match self.loops.get(id) {
            own if ids().any(|known| known == id) => {
                Ok(Loop::new(id, &own.cloned().unwrap_or_default()))
            }
            Some(_) => Err(format!(
                "the loop `{id}` has `enabled: false`. Remove that, or choose another."
            )),
            None => Err(format!("there is no loop `{id}`. {}", hint(id, ids()))),
        }
    }

    /// Notes what is wrong with the loops once every layer is applied, apart from their gates' parameters.
    pub fn check_loops(&self, mistakes: &mut Mistakes) {
        let mut note = |keys: &[&str], message: String| {
            mistakes.extend(self.written.place_of(keys).map(|place| place.mistake(message)));
        };
        for (index, (id, own)) in self.loops.iter().enumerate() {
            for Problem { path, message } in Loop::new(id, own).problems(own) {
                note(&["loops", id, &path[0]], message);
            }
            let (command, name) = (own.slash_command.as_ref().unwrap_or(id), &own.name);
            let is_twin = |(other, its): &(&str, &str)| {
                let is_namesake =
                    name.is_some() && self.loops.get(*other).is_some_and(|it| it.name == *name);
                other != id && own.enabled != Some(false) && (its == command || is_namesake)
            };
            if let Some((other, _)) = self.enabled_loops().find(is_twin) {
                note(
                    &["loops", id],
                    format!(
                        "loop `{id}` has the name or the slash command of `{other}`. Change one."
                    ),
                );
            }
            let is_custom = |id: &&String| BUILT_IN.iter().all(|(name, _)| name != id);
            if is_custom(&id)
                && self.loops.keys().take(index).filter(is_custom).count() == MAX_CUSTOM
            {
                note(
                    &["loops", id],
                    format!("there can be {MAX_CUSTOM} custom loops. Remove some."),
                );
            }
        }
        if let Some(Err(message)) = self.usual_loop.as_deref().map(|id| self.find_loop(id)) {
            note(&["loop"], message);
        }
    }
}
