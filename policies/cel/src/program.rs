//! Parsing and running an expression, from JSON to JSON.

use std::collections::HashMap;
use std::sync::Arc;

use cel::common::ast::{Expr, operators};
use cel::parser::PrattParser;
use cel::{Context, Env, ExecutionError, IdedExpr, Value, extensions};
use checkrein_sdk::Result;
use serde_json::Value as Json;

use crate::fields;
use crate::syntax::{is_deeper_than, missing_function};

/// The interpreter recurses once for each level.
const MAX_DEPTH: u16 = 96;

/// The interpreter's name for `a.b`.
const SELECT: &str = "_._";

/// An expression that is safe to run.
pub struct Program {
    root: IdedExpr,
    env: Arc<Env>,
}

impl Program {
    pub fn parse(expression: &str) -> Result<Self> {
        let root = PrattParser::new()
            .enable_optional_syntax(true)
            .max_recursion_depth(MAX_DEPTH)
            .error_reporting_limit(1)
            .parse(expression)
            .map_err(|problems| match problems.errors.first() {
                Some(first) => format!(
                    "`expression` is not valid CEL at line {}, column {}: {}",
                    first.pos.0, first.pos.1, first.msg
                ),
                None => "`expression` is not valid CEL".into(),
            })?;
        // The parser's own limit misses chains such as `a + b + c`, which it reads in a loop.
        if is_deeper_than(&root, MAX_DEPTH) {
            return Err(format!("`expression` has more than {MAX_DEPTH} levels of nesting").into());
        }
        let mut env = Env::stdlib();
        env.add_extension(extensions::strings)?;
        env.add_extension(extensions::lists)?;
        let env = Arc::new(env);
        if let Some(name) = missing_function(&root, &Context::with_env(Arc::clone(&env))) {
            return Err(
                format!("`expression` calls `{name}`, but no such function is available").into()
            );
        }
        fields::check(&root)?;
        Ok(Self { root, env })
    }

    /// The expression's value, or null if that depends on a missing field.
    pub fn run(&self, event: Json) -> Result<Json> {
        let mut context = Context::with_env(Arc::clone(&self.env));
        context.add_variable_from_value("event", to_cel(event));
        match context.resolve(&self.root) {
            Ok(value) => Ok(value.json().map_err(|_| "the expression's value is not JSON")?),
            Err(error) => match failure(&self.root, error, &context) {
                Some(error) => Err(format!("the expression failed: {}", describe(&error)).into()),
                None => Ok(Json::Null),
            },
        }
    }
}

/// The real error, if any, in a node that gave `error`. When both sides of `&&` or `||` fail, CEL
/// reports only one, so a missing field could hide a failure.
fn failure(node: &IdedExpr, error: ExecutionError, context: &Context) -> Option<ExecutionError> {
    if !is_missing_field(&error) {
        return Some(error);
    }
    let Expr::Call(call) = &node.expr else {
        return None;
    };
    let within = |part: &IdedExpr| failure(part, context.resolve(part).err()?, context);
    match (call.func_name.as_str(), call.args.as_slice()) {
        (operators::LOGICAL_AND | operators::LOGICAL_OR | operators::LOGICAL_NOT, operands) => {
            operands.iter().find_map(within)
        }
        (operators::CONDITIONAL, [condition, then, otherwise]) => {
            match context.resolve(condition) {
                Ok(Value::Bool(true)) => within(then),
                Ok(_) => within(otherwise),
                Err(error) => failure(condition, error, context),
            }
        }
        _ => None,
    }
}

fn is_missing_field(error: &ExecutionError) -> bool {
    match error {
        ExecutionError::NoSuchKey(_) => true,
        ExecutionError::NoSuchOverload(call) => match (call.function(), call.argument_types()) {
            (SELECT, _) => true,
            (operators::INDEX, [_, key]) => key == "string",
            (_, [receiver, ..]) => call.is_member_function() && receiver == "null_type",
            _ => false,
        },
        _ => false,
    }
}

/// Most of CEL's own messages quote the values involved, which may be secret.
fn describe(error: &ExecutionError) -> String {
    match error {
        ExecutionError::NoSuchOverload(_) => format!(
            "{error}. The shape of `event.data` differs between events, so the rule should test \
             `event.type` first"
        ),
        ExecutionError::UnexpectedType { .. }
        | ExecutionError::UndeclaredReference(_)
        | ExecutionError::InvalidArgumentCount { .. } => error.to_string(),
        ExecutionError::FunctionError { function, .. } => {
            format!("`{function}` cannot use its arguments")
        }
        ExecutionError::UnsupportedBinaryOperator(operator, left, right) => {
            format!("`{operator}` does not apply to {} and {}", left.type_of(), right.type_of())
        }
        ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => {
            "division by zero".into()
        }
        ExecutionError::Overflow(..) => "a number overflowed".into(),
        ExecutionError::IndexOutOfBounds(_) => "an index is outside its list".into(),
        ExecutionError::DuplicateKey(_) => "a map repeats a key".into(),
        _ => "a value has the wrong type".into(),
    }
}

/// Whole numbers become `int`. CEL's own conversion makes them `uint`, to which `1` cannot be added.
fn to_cel(json: Json) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::Bool(truth) => truth.into(),
        Json::Number(number) => match number.as_i64() {
            Some(whole) => Value::Int(whole),
            None => number.as_f64().map_or(Value::Null, Value::Float),
        },
        Json::String(text) => text.into(),
        Json::Array(items) => Value::List(Arc::new(items.into_iter().map(to_cel).collect())),
        Json::Object(members) => {
            let members = members.into_iter().map(|(key, value)| (key, to_cel(value)));
            members.collect::<HashMap<_, _>>().into()
        }
    }
}
