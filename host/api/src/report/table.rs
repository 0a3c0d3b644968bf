//! A report as CSV.

use csv::{QuoteStyle, WriterBuilder};
use serde_json::json;

use super::{Grouping, Report};

impl Report {
    /// A line of headings and one for each row. There is no total, so that a column can be summed.
    pub fn csv(&self) -> String {
        let cells = |figures| json!(figures).as_object().cloned().unwrap_or_default();
        let headings = self
            .by
            .iter()
            .map(|by| by.key().to_owned())
            .chain(cells(&self.total).into_iter().map(|it| it.0));
        let mut lines = vec![Vec::from_iter(headings)];
        for row in &self.rows {
            let name = |by: &Grouping| match row.names.get(by.key()).cloned().flatten() {
                Some(name) if !matches!(by, Grouping::Day | Grouping::Month) => as_text(name),
                other => other.unwrap_or_default(),
            };
            let figures =
                cells(&row.figures).into_iter().map(|(_, figure)| match figure.as_f64() {
                    Some(dollars) if figure.is_f64() => format!("{dollars:.9}"),
                    _ => figure.to_string(),
                });
            lines.push(self.by.iter().map(name).chain(figures).collect());
        }
        let mut writer =
            WriterBuilder::new().quote_style(QuoteStyle::NonNumeric).from_writer(Vec::new());
        lines
            .iter()
            .try_for_each(|line| writer.write_record(line))
            .expect("each line has every column");
        String::from_utf8_lossy(&writer.into_inner().expect("memory takes every write"))
            .into_owned()
    }
}

/// A spreadsheet would take a cell that begins in any other way for a formula, a number or a date. Where its
/// separator is the semicolon, it may also begin a cell after one of those.
fn as_text(name: String) -> String {
    let name = checkrein_model::escape_line(&name).replace(';', ";'").replace('\t', " ");
    if name.starts_with(|first: char| first.is_alphabetic() || first == '/') {
        name
    } else {
        format!("'{name}")
    }
}
