//! Templates that keep values as data.
//!
//! Only the strings of a pack are templates. The structure around them is written out
//! afterwards, so no prompt or model name can break out of its place.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::{Map, Value};

pub struct Templates {
    environment: Environment<'static>,
    known: Value,
    variables: minijinja::Value,
}

const EACH: &str = "$each";

/// A structure that is repeated for each item of a list.
struct Each<'a> {
    list: &'a Value,
    key: Option<&'a Value>,
    value: &'a Value,
}

impl<'a> Each<'a> {
    fn read(members: &'a Map<String, Value>) -> Result<Self, String> {
        let key = members.get("$key");
        let value =
            members.get("$value").filter(|_| members.len() == 2 + usize::from(key.is_some()));
        Ok(Self {
            list: &members[EACH],
            key,
            value: value
                .ok_or("beside `$each`, give `$value` and perhaps `$key`, and nothing else")?,
        })
    }
}

impl Templates {
    pub fn new(variables: &Value) -> Self {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        let syntax = SyntaxConfig::builder().keep_trailing_newline(true).build();
        environment.set_syntax(syntax.unwrap_or_default());
        Self { environment, known: variables.clone(), variables: Serde(variables).into() }
    }

    /// Finds bad syntax and unknown variables, in branches that this run would not take too.
    pub fn check(&self, template: &Value) -> Result<(), String> {
        match template {
            Value::String(source) => self.check_string(source),
            Value::Array(items) => items.iter().try_for_each(|item| self.check(item)),
            Value::Object(members) if members.contains_key(EACH) => {
                let each = Each::read(members)?;
                self.check(each.list)?;
                each.key
                    .into_iter()
                    .chain([each.value])
                    .try_for_each(|it| self.with_item(Value::Null).check(it))
            }
            Value::Object(members) => members
                .iter()
                .try_for_each(|(key, value)| self.check_string(key).and(self.check(value))),
            _ => Ok(()),
        }
    }

    fn check_string(&self, source: &str) -> Result<(), String> {
        let template =
            self.environment.template_from_str(source).map_err(|error| mistake(source, error))?;
        let is_known = |name: &String| {
            let found = name.split('.').try_fold(&self.known, |value, key| {
                value.as_object().map_or(Some(value), |members| members.get(key))
            });
            found.is_some() || self.environment.globals().any(|(global, _)| global == name)
        };
        match template.undeclared_variables(true).into_iter().filter(|it| !is_known(it)).min() {
            Some(name) => Err(mistake(source, format!("there is no variable `{name}`"))),
            None => Ok(()),
        }
    }

    /// Renders to [`text`].
    pub fn text(&self, template: &Value) -> Result<Option<String>, String> {
        self.value(template).map(text)
    }

    /// Renders every string and key. Members that come out as none are left out.
    pub fn value(&self, template: &Value) -> Result<Value, String> {
        match template {
            Value::String(source) => self.string(source),
            Value::Array(items) => {
                let items = items.iter().map(|item| self.value(item));
                items.filter(|item| item != &Ok(Value::Null)).collect()
            }
            Value::Object(members) if members.contains_key(EACH) => self.each(Each::read(members)?),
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

    fn with_item(&self, item: Value) -> Self {
        let mut variables = self.known.clone();
        variables["item"] = item;
        Self::new(&variables)
    }

    /// A map if there is a key, and otherwise a list. With no items it is none.
    fn each(&self, Each { list, key, value }: Each<'_>) -> Result<Value, String> {
        let Value::Array(items) = self.value(list)? else {
            return Err(format!("`{EACH}` must give a list"));
        };
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        for templates in items.into_iter().map(|item| self.with_item(item)) {
            keys.extend(
                key.map(|key| templates.text(key)).transpose()?.map(Option::unwrap_or_default),
            );
            values.push(templates.value(value)?);
        }
        Ok(match key {
            _ if values.is_empty() => Value::Null,
            Some(_) => keys.into_iter().zip(values).collect(),
            None => values.into(),
        })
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

/// A string as it is, a structure as JSON, and none as nothing at all.
pub fn text(value: Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text),
        other => Some(other.to_string()),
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
    fn a_structure_is_repeated_as_a_map_or_a_list() {
        let each = |list: &str| json!({"$each": list, "$value": {"n": "{{ item }}"}});
        let mut keyed = each("{{ [1, window] }}");
        keyed["$key"] = "k{{ item }}".into();
        let expected = json!({"list": [{"n": 1}], "map": {"k1": {"n": 1}, "k8": {"n": 8}}});
        assert_eq!(
            render(json!({"list": each("{{ [1] }}"), "map": keyed, "none": each("{{ [] }}")})),
            Ok(expected)
        );
        assert!(render(json!({"$each": "{{ [1] }}", "value": 1})).unwrap_err().contains("$value"));
    }

    #[test]
    fn an_unknown_variable_is_refused_by_name() {
        for source in ["{{ modle }}", "gw/{{ modle }}"] {
            assert!(render(json!(source)).unwrap_err().contains("modle"));
        }
    }
}
