//! Rows in columns.

use std::io::{self, Write};

use super::escape_line;

/// Prints rows to stdout with every cell escaped, and each column as wide as its widest cell.
pub fn print_table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> io::Result<()> {
    let escape = |cell: String| escape_line(&cell).replace('\t', " ");
    let rows: Vec<[String; N]> = rows.into_iter().map(|row| row.map(escape)).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    let mut out = io::stdout().lock();
    for row in rows {
        let cells: Vec<_> =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        writeln!(out, "{}", cells.join("  ").trim_end())?;
    }
    Ok(())
}
