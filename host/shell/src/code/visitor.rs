//! Walks a program, collecting its calls of tools, and accepting only what cannot make others.
//!
//! Such code has no files and no network, so it acts only through `tools`. It could reach that under
//! another name through `eval`, the global object or a function's `constructor`, and could change a
//! literal on its way through a prototype. Everything that leads to one of those is unknown.

use std::cell::Cell;

use oxc_ast::AstKind;
use oxc_ast::ast::{
    AssignmentTarget, BindingPattern, CallExpression, Expression, StaticMemberExpression,
    VariableDeclaration,
};
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};
use oxc_syntax::scope::{ScopeFlags, ScopeId};
use serde_json::Value;

use super::literal::{Literals, Names};
use super::{Code, MAX_BYTES, NestedCall};

const TOOLS: &str = "tools";

/// What prints, waits or converts.
const GLOBALS: &str = "text image audio generatedImage notify exit store load yield_control ALL_TOOLS \
    console JSON Promise Math String Number Boolean Array Date Error Map Set parseInt parseFloat undefined";
const OBJECT_FUNCTIONS: [&str; 3] = ["keys", "values", "entries"];

const MAX_NAMES: usize = 1000;
const SHOWN_CHARS: usize = 60;

pub struct Visitor<'s> {
    source: &'s str,
    pub found: Code,
    names: Names,
    /// How many names there were as each open scope began.
    scopes: Vec<usize>,
    bytes_left: Cell<usize>,
    /// How many loops and functions are open. A call in one may be made any number of times.
    repeating: usize,
}

impl<'s> Visitor<'s> {
    pub fn new(source: &'s str) -> Self {
        let bytes_left = Cell::new(4 * MAX_BYTES);
        Self {
            source,
            found: Code::default(),
            names: Names::new(),
            scopes: Vec::new(),
            bytes_left,
            repeating: 0,
        }
    }

    fn literals(&self) -> Literals<'_> {
        Literals { names: &self.names, bytes_left: &self.bytes_left }
    }

    fn is_declared(&self, name: &str) -> bool {
        self.names.iter().any(|(declared, _)| declared == name)
    }

    fn note_unknown(&mut self, span: Span) {
        let start = || span.source_text(self.source).chars().take(SHOWN_CHARS).collect::<String>();
        self.found.unknown.get_or_insert_with(|| format!("the code `{}`", start()));
    }

    fn nested_call(&self, call: &CallExpression<'_>) -> Option<NestedCall> {
        let member =
            call.callee.as_member_expression().filter(|it| it.object().is_specific_id(TOOLS))?;
        let name = member.static_property_name().filter(|name| is_plain_property(name))?.into();
        let (argument, span) = match call.arguments.as_slice() {
            [] => (Value::Null, Span::empty(call.span.end - 1)),
            [only] => (self.literals().value(only.as_expression()?)?, only.span()),
            _ => return None,
        };
        let is_usual = matches!(argument, Value::Null | Value::String(_) | Value::Object(_));
        is_usual.then_some(NestedCall {
            name,
            argument,
            span: span.start as usize..span.end as usize,
        })
    }

    fn is_harmless(&self, node: AstKind<'_>) -> bool {
        use AstKind::*;
        match node {
            IdentifierReference(it) => is_global(&it.name) || self.is_declared(&it.name),
            BindingIdentifier(it) => {
                ![TOOLS, "String", "Object"].contains(&it.name.as_str())
                    && self.names.len() < MAX_NAMES
            }
            StaticMemberExpression(it) => is_plain_property(&it.property.name),
            ComputedMemberExpression(it) => match &it.expression {
                Expression::NumericLiteral(_) => true,
                key => self.literals().text(key).is_some_and(|key| is_plain_property(&key)),
            },
            BindingProperty(it) => it.key.static_name().is_some_and(|key| is_plain_property(&key)),
            AssignmentExpression(it) => {
                matches!(&it.left, AssignmentTarget::AssignmentTargetIdentifier(it) if self.is_declared(&it.name))
            }
            UpdateExpression(it) => {
                it.argument.get_expression().is_none()
                    && it.argument.as_member_expression().is_none()
            }
            ForOfStatement(it) => it.left.as_assignment_target().is_none(),
            UnaryExpression(it) => !it.operator.is_delete(),
            Program(_)
            | Directive(_)
            | BlockStatement(_)
            | EmptyStatement(_)
            | ExpressionStatement(_)
            | IfStatement(_)
            | ForStatement(_)
            | WhileStatement(_)
            | BreakStatement(_)
            | ContinueStatement(_)
            | ReturnStatement(_)
            | ThrowStatement(_)
            | TryStatement(_)
            | CatchClause(_)
            | CatchParameter(_)
            | VariableDeclaration(_)
            | VariableDeclarator(_)
            | ObjectPattern(_)
            | ArrayPattern(_)
            | AssignmentPattern(_)
            | BindingRestElement(_)
            | IdentifierName(_)
            | NullLiteral(_)
            | BooleanLiteral(_)
            | NumericLiteral(_)
            | StringLiteral(_)
            | RegExpLiteral(_)
            | TemplateLiteral(_)
            | TemplateElement(_)
            | TaggedTemplateExpression(_)
            | ArrayExpression(_)
            | Elision(_)
            | ObjectExpression(_)
            | ObjectProperty(_)
            | SpreadElement(_)
            | AwaitExpression(_)
            | CallExpression(_)
            | NewExpression(_)
            | ChainExpression(_)
            | BinaryExpression(_)
            | LogicalExpression(_)
            | ConditionalExpression(_)
            | SequenceExpression(_)
            | ArrowFunctionExpression(_)
            | FormalParameters(_)
            | FormalParameter(_)
            | FunctionBody(_) => true,
            _ => false,
        }
    }
}

impl<'a> Visit<'a> for Visitor<'_> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        if self.found.unknown.is_none() && !self.is_harmless(node) {
            self.note_unknown(node.span());
        }
        if let AstKind::BindingIdentifier(it) = node
            && self.names.len() < MAX_NAMES
        {
            self.names.push((it.name.to_string(), None));
        }
        self.repeating += usize::from(repeats(node));
    }

    fn leave_node(&mut self, node: AstKind<'a>) {
        self.repeating -= usize::from(repeats(node));
    }

    fn enter_scope(&mut self, _: ScopeFlags, _: &Cell<Option<ScopeId>>) {
        self.scopes.push(self.names.len());
    }

    fn leave_scope(&mut self) {
        self.names.truncate(self.scopes.pop().unwrap_or_default());
    }

    fn visit_variable_declaration(&mut self, declaration: &VariableDeclaration<'a>) {
        for declarator in &declaration.declarations {
            let place = self.names.len();
            self.visit_variable_declarator(declarator);
            if declaration.kind.is_const()
                && matches!(declarator.id, BindingPattern::BindingIdentifier(_))
            {
                let text = declarator.init.as_ref().and_then(|value| self.literals().text(value));
                self.names.get_mut(place).into_iter().for_each(|name| name.1.clone_from(&text));
            }
        }
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        let Some(nested) = self.nested_call(call) else {
            if call
                .callee
                .as_member_expression()
                .is_some_and(|it| it.object().is_specific_id(TOOLS))
            {
                self.note_unknown(call.span);
            }
            return walk::walk_call_expression(self, call);
        };
        self.found.calls.push(nested);
        if self.repeating > 0 {
            self.note_unknown(call.span);
        }
    }

    fn visit_static_member_expression(&mut self, member: &StaticMemberExpression<'a>) {
        if !(member.object.is_specific_id("Object")
            && OBJECT_FUNCTIONS.contains(&member.property.name.as_str()))
        {
            walk::walk_static_member_expression(self, member);
        }
    }
}

fn is_global(name: &str) -> bool {
    GLOBALS.split_ascii_whitespace().any(|global| global == name)
}

fn is_plain_property(name: &str) -> bool {
    !name.starts_with("__") && !matches!(name, "constructor" | "prototype" | "caller" | "arguments")
}

fn repeats(node: AstKind<'_>) -> bool {
    node.is_iteration_statement() || node.is_function_like()
}
