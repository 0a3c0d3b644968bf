//! The fields that `event` can have. A rule on any other would never match.

use cel::IdedExpr;
use cel::common::ast::{Expr, LiteralValue, operators};

use crate::syntax::children;

/// What a value can hold.
#[derive(Clone, Copy)]
enum Shape {
    /// Its keys are not the host's to choose.
    Open,
    /// These fields. Those in the text hold no others.
    Fields(&'static str, &'static [(&'static str, Shape)]),
    List(&'static Shape),
}

use Shape::{Fields, List, Open};

const PLAIN: Shape = Fields("", &[]);
const TOKENS: &str = "input_tokens output_tokens total_tokens cache_read_input_tokens \
    cache_creation_input_tokens unpriced_tokens total_cost_usd";

const CHANGES: Shape = List(&Fields(
    "path kind from target size made_executable tracked ignored restorable approved known diff",
    &[],
));
const DATA: Shape = Fields(
    "name provider_side malformed result model messages_count tools_count system_prompt_preview \
     last_user_message input_tokens max_output_tokens fallback text_preview tool_calls_count host port \
     listed role conversation round hidden unsaved writable answer tests_passed method path has_query sends \
     credential server served",
    &[
        ("arguments", Open),
        ("turn", Fields("id text length attachments", &[])),
        ("usage", Fields(TOKENS, &[])),
        ("changes", CHANGES),
        ("refs", List(&Fields("name old new change", &[]))),
        (
            "tools",
            List(&Fields(
                "name description read_only",
                &[("input_schema", Open), ("details", Open)],
            )),
        ),
    ],
);
const CONTEXT: Shape = Fields(
    "model harness conversation_id conversation_title turn_final workspace depth now hour_utc weekday_utc",
    &[
        ("actor", Fields("run_as teams team", &[])),
        ("labels", Open),
        ("usage", Fields(TOKENS, &[])),
        ("subtree_usage", Fields(TOKENS, &[])),
        ("user_daily_cost", List(&Fields("cost_usd user_id day_utc", &[]))),
    ],
);

const EVENT: Shape = Fields(
    "type origin target system kind described texts paths urls scripts unknowns",
    &[
        ("data", DATA),
        ("context", CONTEXT),
        ("changes", CHANGES),
        ("attachments", Open),
        ("session_state", Open),
        ("request_data", Fields("name", &[("arguments", Open)])),
        ("commands", List(&Fields("program args wrappers reads writes known", &[]))),
    ],
);

/// Refuses an expression that reads a field which no event has.
pub fn check(root: &IdedExpr) -> Result<(), String> {
    shape_of(root, &[("event", EVENT)]).map(drop)
}

fn shape_of<'a>(node: &'a IdedExpr, variables: &[(&'a str, Shape)]) -> Result<Shape, String> {
    match &node.expr {
        Expr::Ident(name) => {
            Ok(variables.iter().rfind(|(it, _)| it == name).map_or(Open, |it| it.1))
        }
        Expr::Select(select) => field(shape_of(&select.operand, variables)?, &select.field),
        Expr::Call(call)
            if [operators::INDEX, operators::OPT_INDEX, operators::OPT_SELECT]
                .contains(&call.func_name.as_str())
                && let [holder, key] = call.args.as_slice() =>
        {
            match (shape_of(holder, variables)?, &key.expr) {
                (holder, Expr::Literal(LiteralValue::String(name))) => field(holder, name.inner()),
                (holder, _) => shape_of(key, variables).map(|_| item(holder)),
            }
        }
        Expr::Comprehension(fold) => {
            let item = item(shape_of(&fold.iter_range, variables)?);
            let own = match &fold.iter_var2 {
                Some(second) => vec![(fold.iter_var.as_str(), Open), (second.as_str(), item)],
                None => vec![(fold.iter_var.as_str(), item)],
            };
            shape_of(&fold.loop_step, &[variables, &own].concat()).map(|_| Open)
        }
        _ => children(node)
            .into_iter()
            .try_for_each(|it| shape_of(it, variables).map(drop))
            .map(|()| Open),
    }
}

fn item(holder: Shape) -> Shape {
    if let List(item) = holder { *item } else { Open }
}

fn field(holder: Shape, name: &str) -> Result<Shape, String> {
    let (plain, nested) = match holder {
        Open => return Ok(Open),
        Fields(plain, nested) => (plain, nested),
        List(_) => ("", &[][..]),
    };
    let all = || plain.split_whitespace().map(|it| (it, PLAIN)).chain(nested.iter().copied());
    all().find(|(known, _)| *known == name).map(|(_, shape)| shape).ok_or_else(|| {
        let remedy = match Vec::from_iter(all().map(|(known, _)| known)).join(", ") {
            known if known.is_empty() => "What comes before it has no fields".into(),
            known => format!("Use one of: {known}"),
        };
        format!("`expression` reads the field `{name}`, which no event has there. {remedy}")
    })
}
