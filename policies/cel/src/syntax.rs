//! What can be told from an expression before it runs.

use cel::common::ast::{CallExpr, EntryExpr, Expr, IdedEntryExpr, LiteralValue};
use cel::{Context, ExecutionError, IdedExpr};

pub fn is_deeper_than(node: &IdedExpr, levels: u16) -> bool {
    levels
        .checked_sub(1)
        .is_none_or(|left| children(node).into_iter().any(|child| is_deeper_than(child, left)))
}

/// The first function that is called but does not exist. `context` must hold no variables.
pub fn missing_function<'a>(node: &'a IdedExpr, context: &Context) -> Option<&'a str> {
    let within = children(node).into_iter().find_map(|child| missing_function(child, context));
    within.or_else(|| match &node.expr {
        Expr::Call(call) if !exists(call, context) => Some(&call.func_name),
        _ => None,
    })
}

/// The interpreter does not list its functions, so the call is tried on nulls: a function that
/// exists may reject them, but with another error.
fn exists(call: &CallExpr, context: &Context) -> bool {
    let null = || IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::Null) };
    let is_found_on = |target: Option<IdedExpr>| {
        let trial = CallExpr {
            func_name: call.func_name.clone(),
            target: target.map(Box::new),
            args: call.args.iter().map(|_| null()).collect(),
        };
        let outcome = context.resolve(&IdedExpr { id: 0, expr: Expr::Call(trial) });
        !matches!(outcome, Err(ExecutionError::UndeclaredReference(_)))
    };
    // In `lists.range(3)`, what looks like a receiver is part of the function's name.
    let namespace = call.target.as_deref().filter(|target| matches!(target.expr, Expr::Ident(_)));
    is_found_on(call.target.as_ref().map(|_| null()))
        || namespace.is_some_and(|namespace| is_found_on(Some(namespace.clone())))
}

pub fn children(node: &IdedExpr) -> Vec<&IdedExpr> {
    fn parts(entry: &IdedEntryExpr) -> Vec<&IdedExpr> {
        match &entry.expr {
            EntryExpr::MapEntry(entry) => vec![&entry.key, &entry.value],
            EntryExpr::StructField(field) => vec![&field.value],
        }
    }
    match &node.expr {
        Expr::Call(call) => call.target.as_deref().into_iter().chain(&call.args).collect(),
        Expr::Comprehension(fold) => vec![&fold.iter_range, &fold.loop_step],
        Expr::List(list) => list.elements.iter().collect(),
        Expr::Map(map) => map.entries.iter().flat_map(parts).collect(),
        Expr::Struct(fields) => fields.entries.iter().flat_map(parts).collect(),
        Expr::Select(select) => vec![&select.operand],
        Expr::Ident(_) | Expr::Literal(_) | Expr::Unspecified => Vec::new(),
    }
}
