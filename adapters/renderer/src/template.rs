//! Templates that keep values as data.
//!
//! Only the strings of a pack are templates. The structure around them is written out as JSON
//! afterwards, so no prompt or model name can break out of its place.

use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::{Map, Value};

pub struct Templates {
    environment: Environment<'static>,
    variables: minijinja::Value,
}

impl Templates {
    pub fn new(variables: &Value) -> Self {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        Self { environment, variables: Serde(variables).into() }
    }

    /// Renders to text: a string as it is, a structure as JSON, and none as nothing at all.
    pub fn text(&self, template: &Value) -> Result<Option<String>, String> {
        Ok(match self.value(template)? {
            Value::Null => None,
            Value::String(text) => Some(text),
            other => Some(other.to_string()),
        })
    }

    /// Renders every string and key. Members that come out as none are left out.
    fn value(&self, template: &Value) -> Result<Value, String> {
        match template {
            Value::String(source) => self.string(source),
            Value::Array(items) => {
                let items = items.iter().map(|item| self.value(item));
                items.filter(|item| item != &Ok(Value::Null)).collect()
            }
            Value::Object(members) => {
                let mut rendered = Map::new();
                for (key, value) in members {
                    let value = self.value(value)?;
                    if !value.is_null() {
                        rendered.insert(self.interpolate(key)?, value);
                    }
                }
                Ok(rendered.into())
            }
            other => Ok(other.clone()),
        }
    }

    /// A string that is one `{{ expression }}` keeps that expression's type.
    fn string(&self, source: &str) -> Result<Value, String> {
        let inner = source.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}"));
        let Some(expression) = inner.filter(|inner| !inner.contains("{{")) else {
            return self.interpolate(source).map(Value::String);
        };
        let value = self
            .environment
            .compile_expression(expression)
            .and_then(|expression| expression.eval(self.variables.clone()))
            .map_err(|error| mistake(source, error))?;
        if value.is_undefined() {
            return Err(mistake(source, "undefined value"));
        }
        serde_json::to_value(&value).map_err(|error| mistake(source, error))
    }

    fn interpolate(&self, source: &str) -> Result<String, String> {
        let rendered = self.environment.render_str(source, self.variables.clone());
        rendered.map_err(|error| mistake(source, error))
    }
}

fn mistake(source: &str, cause: impl std::fmt::Display) -> String {
    format!("the template `{source}` cannot be filled: {cause}")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn render(template: Value) -> Result<Value, String> {
        let variables = json!({"model": "a\", \"b\": \"{{ 1 }}", "window": 8, "limit": null});
        Templates::new(&variables).value(&template)
    }

    #[test]
    fn values_stay_data_and_keep_their_type() {
        let template =
            json!({"{{ model }}": ["gw/{{ model }}", "{{ window }}"], "out": "{{ limit }}"});
        let expected = json!({"a\", \"b\": \"{{ 1 }}": ["gw/a\", \"b\": \"{{ 1 }}", 8]});
        assert_eq!(render(template), Ok(expected));
    }

    #[test]
    fn an_unknown_variable_is_refused_by_name() {
        for source in ["{{ modle }}", "gw/{{ modle }}"] {
            assert!(render(json!(source)).unwrap_err().contains("modle"));
        }
    }
}
