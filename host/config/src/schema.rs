//! Checks a value against a JSON Schema, and says what to mend in plain words.

use checkrein_model::{choices, hint, prefix};
use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use jsonschema::{JsonType, ValidationError, Validator};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// One thing wrong with a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The keys and indexes that lead to it.
    pub path: Vec<String>,
    /// The cause and the remedy.
    pub message: String,
}

impl Problem {
    /// A problem at `path`.
    pub fn new(path: &[&str], message: impl Into<String>) -> Self {
        Self { path: path.iter().map(ToString::to_string).collect(), message: message.into() }
    }
}

/// A compiled JSON Schema. It never fetches a remote reference.
pub struct Schema {
    source: Value,
    validator: Validator,
}

impl Schema {
    /// Compiles a schema, or says why it is not one.
    pub fn new(source: Value) -> Result<Self, String> {
        let validator = jsonschema::validator_for(&source).map_err(|error| error.to_string())?;
        Ok(Self { source, validator })
    }

    /// The schema of a type.
    pub fn of<T: JsonSchema>() -> Self {
        let source = SchemaSettings::default().into_generator().into_root_schema_for::<T>();
        Self::new(source.to_value()).expect("a derived schema is valid")
    }

    /// Reads a value as a type that has this schema.
    pub fn read<T: DeserializeOwned>(&self, value: &Value) -> Result<T, Vec<Problem>> {
        match self.problems(value) {
            problems if problems.is_empty() => {
                T::deserialize(value).map_err(|error| vec![Problem::new(&[], format!("{error}."))])
            }
            problems => Err(problems),
        }
    }

    /// The schema as it was written.
    pub fn source(&self) -> &Value {
        &self.source
    }

    /// Everything wrong with `value`.
    pub fn problems(&self, value: &Value) -> Vec<Problem> {
        let mut problems = Vec::new();
        for error in self.validator.iter_errors(value) {
            self.explain(&error, &mut problems);
        }
        problems
    }

    /// Turns each null that stands where a map or a list belongs into an empty one, since that is
    /// how YAML reads a block whose lines are all commented out.
    pub(crate) fn fill_empty_blocks(&self, value: &mut Value) {
        let fills: Vec<(String, Value)> = (self.validator.iter_errors(value))
            .filter(|error| error.instance().is_null())
            .filter_map(|error| match wanted_types(&error).as_slice() {
                [JsonType::Object] => {
                    Some((error.instance_path().to_string(), serde_json::json!({})))
                }
                [JsonType::Array] => {
                    Some((error.instance_path().to_string(), serde_json::json!([])))
                }
                _ => None,
            })
            .collect();
        for (pointer, empty) in fills {
            value.pointer_mut(&pointer).map(|slot| *slot = empty).unwrap_or_default();
        }
    }

    fn explain(&self, error: &ValidationError<'_>, problems: &mut Vec<Problem>) {
        let path = segments(error.instance_path().as_str());
        let name = path.iter().rfind(|key| key.parse::<usize>().is_err());
        let name = name.map_or("the value".into(), |name| format!("`{name}`"));
        let found = shown(error.instance());
        let message = match error.kind() {
            Kind::AdditionalProperties { unexpected } => {
                let valid = self.keys_beside(error);
                return problems.extend(unexpected.iter().map(|key| Problem {
                    path: path.iter().chain([key]).cloned().collect(),
                    message: format!("unknown key `{key}`. {}", hint(key, valid.iter().copied())),
                }));
            }
            Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
                let names: Vec<&str> = context.iter().flatten().flat_map(wanted_names).collect();
                // The alternative that takes this type of value is the one that was meant.
                let meant = context.iter().find(|errors| {
                    !errors.iter().any(|inner| {
                        inner.instance_path() == error.instance_path()
                            && !wanted_types(inner).is_empty()
                    })
                });
                match meant {
                    _ if names.len() > 1 => not_among(&name, error.instance(), names),
                    Some(errors) => {
                        return errors.iter().for_each(|inner| self.explain(inner, problems));
                    }
                    None => wrong_type(&name, &found, &wanted_types(error)),
                }
            }
            Kind::Enum { .. } | Kind::Constant { .. } if !wanted_names(error).is_empty() => {
                not_among(&name, error.instance(), wanted_names(error))
            }
            Kind::Type { .. } => wrong_type(&name, &found, &wanted_types(error)),
            Kind::Required { property } => {
                format!("the key `{}` is missing. Add it.", property.as_str().unwrap_or_default())
            }
            Kind::Minimum { limit } => format!("{name} is {found}. Use {limit} or more."),
            Kind::Maximum { limit } => format!("{name} is {found}. Use {limit} or less."),
            Kind::ExclusiveMinimum { limit } => {
                format!("{name} is {found}. Use more than {limit}.")
            }
            Kind::FalseSchema
                if error.schema_path().as_str().ends_with("/additionalProperties") =>
            {
                format!("{name} takes no keys. Remove them.")
            }
            _ => format!("{name} is not valid: {}.", error.masked_with(found)),
        };
        let problem = Problem { path, message };
        // A wrong type also fails the checks on its content, which would only repeat the point.
        if problems.last().is_none_or(|last| {
            last.path != problem.path || matches!(error.kind(), Kind::Required { .. })
        }) {
            problems.push(problem);
        }
    }

    fn keys_beside(&self, error: &ValidationError<'_>) -> Vec<&str> {
        let object = error.schema_path().as_str().trim_end_matches("/additionalProperties");
        let properties = self.source.pointer(&format!("{object}/properties"));
        properties
            .and_then(Value::as_object)
            .into_iter()
            .flatten()
            .map(|(key, _)| key.as_str())
            .collect()
    }
}

fn segments(pointer: &str) -> Vec<String> {
    pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~")).collect()
}

fn wanted_types(error: &ValidationError<'_>) -> Vec<JsonType> {
    match error.kind() {
        Kind::Type { kind: TypeKind::Single(wanted) } => vec![*wanted],
        Kind::Type { kind: TypeKind::Multiple(wanted) } => wanted.iter().collect(),
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            let branches: Vec<Vec<JsonType>> = (context.iter())
                .map(|errors| {
                    errors.iter().filter(|inner| inner.instance_path() == error.instance_path())
                })
                .map(|errors| errors.flat_map(wanted_types).collect())
                .collect();
            if branches.iter().any(Vec::is_empty) { Vec::new() } else { branches.concat() }
        }
        _ => Vec::new(),
    }
}

fn wanted_names<'a>(error: &'a ValidationError<'_>) -> Vec<&'a str> {
    match error.kind() {
        Kind::Constant { expected_value } => expected_value.as_str().into_iter().collect(),
        Kind::Enum { options } => {
            options.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
        }
        _ => Vec::new(),
    }
}

fn not_among(name: &str, found: &Value, valid: Vec<&str>) -> String {
    match found.as_str() {
        Some(text) => format!("{name} cannot be {}. {}", shown(found), hint(text, valid)),
        None => format!("{name} cannot be {}. Use {}.", shown(found), choices(valid)),
    }
}

fn wrong_type(name: &str, found: &str, wanted: &[JsonType]) -> String {
    let mut wanted: Vec<&str> = (wanted.iter())
        .filter_map(|wanted| match wanted {
            JsonType::Array => Some("a list"),
            JsonType::Boolean => Some("true or false"),
            JsonType::Integer => Some("a whole number"),
            JsonType::Number => Some("a number"),
            JsonType::Object => Some("a map of keys"),
            JsonType::String => Some("text"),
            JsonType::Null => None,
        })
        .collect();
    wanted.dedup();
    format!("{name} is {found}. Use {}.", wanted.join(" or "))
}

fn shown(value: &Value) -> String {
    match value {
        Value::Null => "empty".into(),
        Value::Array(_) => "a list".into(),
        Value::Object(_) => "a map".into(),
        Value::String(text) => format!("{:?}", prefix(text, 60)),
        other => other.to_string(),
    }
}
