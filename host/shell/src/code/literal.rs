//! The value of an expression that is written out.

use std::cell::Cell;

use oxc_ast::ast::{
    BinaryOperator, Expression, ObjectPropertyKind, PropertyKind, TemplateLiteral, UnaryOperator,
};
use serde_json::{Map, Value};

/// The nesting is limited, since values are later written and dropped on a small stack.
const MAX_DEPTH: usize = 64;

/// The names in scope, innermost last, each with its text if it is a constant string.
pub type Names = Vec<(String, Option<String>)>;

pub struct Literals<'v> {
    pub names: &'v Names,
    /// How many more bytes may be copied out of constants, which could otherwise double on each line.
    pub bytes_left: &'v Cell<usize>,
}

impl Literals<'_> {
    pub fn value(&self, expression: &Expression<'_>) -> Option<Value> {
        self.nested(expression, MAX_DEPTH)
    }

    fn nested(&self, expression: &Expression<'_>, depth: usize) -> Option<Value> {
        let depth = depth.checked_sub(1)?;
        Some(match expression {
            Expression::NullLiteral(_) => Value::Null,
            Expression::BooleanLiteral(truth) => truth.value.into(),
            Expression::NumericLiteral(number) => json_number(number.value)?,
            Expression::UnaryExpression(it) if it.operator == UnaryOperator::UnaryNegation => {
                json_number(-self.nested(&it.argument, depth)?.as_f64()?)?
            }
            Expression::ArrayExpression(array) => {
                let items = array.elements.iter().map(|it| self.nested(it.as_expression()?, depth));
                items.collect::<Option<_>>()?
            }
            Expression::ObjectExpression(object) => {
                let mut members = Map::new();
                for property in &object.properties {
                    let ObjectPropertyKind::ObjectProperty(it) = property else { return None };
                    let is_plain = it.kind == PropertyKind::Init && !it.computed;
                    let key = it.key.static_name().filter(|key| is_plain && key != "__proto__")?;
                    members.insert(key.into_owned(), self.nested(&it.value, depth)?);
                }
                members.into()
            }
            other => self.text(other)?.into(),
        })
    }

    pub fn text(&self, expression: &Expression<'_>) -> Option<String> {
        match expression {
            Expression::StringLiteral(it) => (!it.lone_surrogates).then(|| it.value.to_string()),
            Expression::TemplateLiteral(template) => self.template(template, false),
            Expression::TaggedTemplateExpression(it)
                if it.tag.is_specific_member_access("String", "raw") =>
            {
                self.template(&it.quasi, true)
            }
            Expression::BinaryExpression(sum) if sum.operator == BinaryOperator::Addition => {
                Some(self.text(&sum.left)? + &self.text(&sum.right)?)
            }
            Expression::Identifier(it) => {
                let text =
                    self.names.iter().rfind(|(name, _)| name == it.name.as_str())?.1.as_ref()?;
                self.bytes_left.set(self.bytes_left.get().checked_sub(text.len())?);
                Some(text.clone())
            }
            _ => None,
        }
    }

    fn template(&self, template: &TemplateLiteral<'_>, is_raw: bool) -> Option<String> {
        let mut text = String::new();
        for (index, piece) in template.quasis.iter().enumerate() {
            let cooked = piece.value.cooked.filter(|_| !piece.lone_surrogates);
            text += if is_raw { piece.value.raw.as_str() } else { cooked?.as_str() };
            if let Some(inserted) = template.expressions.get(index) {
                text += &self.text(inserted)?;
            }
        }
        Some(text)
    }
}

fn json_number(number: f64) -> Option<Value> {
    match number.fract() == 0.0 && number.abs() < 9e15 {
        true => Some((number as i64).into()),
        false => serde_json::Number::from_f64(number).map(Value::Number),
    }
}
