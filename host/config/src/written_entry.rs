//! Every way to write a policy entry, Omnigent's among them, and their one meaning.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::label::Scalar;
use crate::omnigent::{self, PROMPT_HANDLER};
use crate::schema::Problem;
use crate::{Approvers, FlatEntry, Grants, Handler, Limits, Mode, OnError, PolicyEntry};

/// One attached policy.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenEntry {
    /// Omnigent's kind of entry. With `prompt`, a model judges each event by `prompt`.
    #[serde(rename = "type")]
    kind: Option<EntryType>,
    /// The instructions of an entry of `type: prompt`.
    prompt: Option<String>,
    /// Omnigent accepts and ignores a list of phases: each policy chooses its own.
    #[serde(rename = "on")]
    _on: Option<Value>,
    /// Omnigent's other spelling of `handler`.
    callable: Option<Target>,
    /// The name of the handler, such as `cost.cost_budget`.
    handler: Option<Target>,
    /// Omnigent's spelling of `handler`, with the name in `path` and the parameters in `arguments`.
    function: Option<Target>,
    /// The handler's parameters. They are checked at load, against its schema and then by the handler itself.
    factory_params: Option<Map<String, Value>>,
    /// The labels that must all hold for the policy to run. A list means any of its values, and a missing label
    /// does not hold.
    condition: Option<IndexMap<String, OneOrMany>>,
    /// The only labels that the policy may set. Others are dropped. Without the list, it may set any.
    set_labels: Option<Vec<String>>,
    /// Whether it may change text, arguments, or another policy's choice of model. It may by default. With
    /// `false`, it denies wherever it would change one.
    rewrite: Option<bool>,
    /// How many seconds this policy's question waits. When several policies ask, the shortest time that they
    /// set applies.
    #[schemars(range(min = 1, max = 31_536_000))]
    ask_timeout: Option<u64>,
    /// With `false`, the policy's ALLOW is an abstention. The default is `true`, or `false` under an
    /// `omnigent.` path.
    #[serde(rename = "final")]
    is_final: Option<bool>,
    /// With `shadow`, its verdicts are only recorded. It keeps its own state and has no other effect. The
    /// default is `enforce`.
    mode: Option<Mode>,
    /// Whether a person may approve its question for the rest of a session. They may by default.
    allow_for_session: Option<bool>,
    /// Whether a person may approve its question for good, in one workspace. They may, unless they may not for a session.
    allow_always: Option<bool>,
    /// Who may accept its questions, besides the server's admins. Without it, the session's user may.
    approvers: Option<Approvers>,
    /// Whether the session's user may accept its questions. They may by default, unless it has `approvers`.
    allow_self_approval: Option<bool>,
    /// Whether it is skipped while the model is one that a subscription covers.
    paid_only: Option<bool>,

    /// With `abstain`, a failure of this policy lets the chain go on. The default is `deny`.
    on_error: Option<OnError>,
    /// What it may reach. By default it reaches nothing.
    grants: Option<Grants>,
    /// What it may consume.
    limits: Option<Limits>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum EntryType {
    Function,
    Prompt,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
enum Target {
    Name(String),
    Call { path: String, arguments: Option<Map<String, Value>> },
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
enum OneOrMany {
    One(Scalar),
    Many(Vec<Scalar>),
}

impl From<WrittenEntry> for PolicyEntry {
    fn from(entry: WrittenEntry) -> Self {
        let handler = entry.handler();
        let WrittenEntry {
            condition,
            set_labels,
            rewrite,
            ask_timeout,
            is_final,
            mode,
            allow_for_session,
            allow_always,
            approvers,
            allow_self_approval,
            paid_only,
            on_error,
            grants,
            limits,
            ..
        } = entry;
        let values = |wanted| match wanted {
            OneOrMany::One(value) => vec![value.text()],
            OneOrMany::Many(values) => values.iter().map(Scalar::text).collect(),
        };
        let condition = condition
            .into_iter()
            .flatten()
            .map(|(label, wanted)| (label, values(wanted)))
            .collect();
        Self {
            handler,
            condition,
            set_labels,
            rewrite,
            ask_timeout,
            is_final,
            mode,
            allow_for_session,
            allow_always,
            approvers,
            allow_self_approval,
            paid_only,
            on_error,
            grants,
            limits,
            place: None,
        }
    }
}

impl WrittenEntry {
    /// The handler and its parameters.
    fn handler(&self) -> Result<Handler, Problem> {
        let shorthand = self.prompt_shorthand()?;
        let named = [
            ("handler", &self.handler),
            ("function", &self.function),
            ("callable", &self.callable),
            ("prompt", &shorthand),
        ];
        let mut named = named.into_iter().filter_map(|(key, target)| Some((key, target.as_ref()?)));
        let (key, target) = named
            .next()
            .ok_or_else(|| Problem::new(&[], "this policy names no handler. Add `handler`."))?;
        if let Some((other, _)) = named.next() {
            return Err(Problem::new(
                &[other],
                format!("`{key}` and `{other}` both name a handler. Keep one."),
            ));
        }
        let (path, name_keys, arguments) = match target {
            Target::Name(path) => (path, vec![key], None),
            Target::Call { path, arguments } => (path, vec![key, "path"], arguments.as_ref()),
        };
        let (params, params_keys) = match (arguments, &self.factory_params) {
            (Some(_), Some(_)) => {
                return Err(Problem::new(
                    &["factory_params"],
                    "`factory_params` and `arguments` mean the same. Keep one.",
                ));
            }
            (Some(params), None) => (params.clone(), vec![key, "arguments"]),
            (None, params) => (params.clone().unwrap_or_default(), vec!["factory_params"]),
        };
        let own_name = omnigent::own_name(path);
        Ok(Handler {
            implies_llm: own_name.is_some() && self.grants.is_none(),
            name: own_name.unwrap_or_else(|| path.clone()),
            written_name: path.clone(),
            name_keys,
            params: with_whole_numbers(params.into()),
            params_keys,
            is_final: self.is_final.unwrap_or(omnigent::reserved_prefix(path).is_none()),
        })
    }

    fn prompt_shorthand(&self) -> Result<Option<Target>, Problem> {
        match (&self.kind, &self.prompt) {
            (Some(EntryType::Prompt), Some(prompt)) => {
                let arguments = Map::from_iter([("prompt".to_owned(), prompt.as_str().into())]);
                Ok(Some(Target::Call { path: PROMPT_HANDLER.into(), arguments: Some(arguments) }))
            }
            (Some(EntryType::Prompt), None) => {
                Err(Problem::new(&["type"], "`type: prompt` needs `prompt`. Add it."))
            }
            (_, Some(_)) => {
                Err(Problem::new(&["prompt"], "`prompt` needs `type: prompt`. Add it."))
            }
            (_, None) => Ok(None),
        }
    }
}

impl FlatEntry {
    /// The entry as JSON, with each key of `changes` in the place of its own. Null unsets a key.
    pub fn patched(&self, changes: Map<String, Value>) -> Value {
        let mut entry = json!(self);
        // Any way of naming a handler replaces the old one, and its parameters if it holds its own.
        for key in ["handler", "function", "callable", "prompt"] {
            let Some(target) = changes.get(key).filter(|target| !target.is_null()) else {
                continue;
            };
            entry["handler"] = Value::Null;
            if key == "prompt" || !target["arguments"].is_null() {
                entry["factory_params"] = Value::Null;
            }
        }
        changes.into_iter().for_each(|(key, value)| entry[key] = value);
        if let Value::Object(keys) = &mut entry {
            keys.retain(|_, value| !value.is_null());
        }
        entry
    }
}

/// JSON Schema takes `10.0` for an integer, so a guest's own parser must be able to as well.
fn with_whole_numbers(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(with_whole_numbers).collect(),
        Value::Object(members) => {
            members.into_iter().map(|(key, value)| (key, with_whole_numbers(value))).collect()
        }
        other => match other
            .as_f64()
            .filter(|number| other.is_f64() && number.fract() == 0.0 && number.abs() < 1e15)
        {
            Some(whole) => (whole as i64).into(),
            None => other,
        },
    }
}
