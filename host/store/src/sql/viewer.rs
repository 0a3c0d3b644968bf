//! The conditions for the rows that a [`Viewer`] reads.

use super::cell::{Cell, ToCell};
use crate::Viewer;

/// Adds a value to a statement's, and gives its mark.
fn bind<'a>(values: &mut Vec<Cell<'a>>, value: &'a str) -> String {
    values.push(value.cell());
    format!("?{}", values.len())
}

/// Holds for the rows whose columns `user` and `team` the viewer sees. With no viewer, it holds for all.
pub fn sees<'a>(
    viewer: Option<&'a Viewer>,
    [user, team]: [&str; 2],
    values: &mut Vec<Cell<'a>>,
) -> String {
    let Some(viewer) = viewer else { return "true".into() };
    let mut tests = vec![format!("{user} = {}", bind(values, &viewer.user))];
    tests.extend(viewer.leads.iter().map(|led| format!("{team} = {}", bind(values, led))));
    format!("({})", tests.join(" OR "))
}

/// The same for `approvals`, in which they also see the questions that name them.
pub fn sees_approval<'a>(viewer: Option<&'a Viewer>, values: &mut Vec<Cell<'a>>) -> String {
    let mut tests = vec![sees(viewer, ["\"user\"", "team"], values)];
    for tag in viewer.iter().flat_map(|viewer| &viewer.tags) {
        tests.push(format!("replace(approvers, {}, '') != approvers", bind(values, tag)));
    }
    format!("({})", tests.join(" OR "))
}
