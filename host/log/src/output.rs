//! What a command writes for a person.

use std::io::{self, IsTerminal, Write};

use checkrein_model::escape_line;

/// Writes a line to stderr. A terminal that has gone away must not end a run with a panic.
pub fn note(line: &str) {
    if !crate::try_log_note(line) {
        _ = writeln!(io::stderr(), "{line}");
    }
}

/// Writes escaped lines to stdout. Their badges lose their colour unless that is a terminal.
pub fn print(lines: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    if out.is_terminal() {
        return writeln!(out, "{lines}");
    }
    let mut parts = lines.split('\x1b');
    let first = parts.next().into_iter();
    let rest = parts.map(|part| part.split_once('m').map_or(part, |(_, text)| text));
    writeln!(out, "{}", first.chain(rest).collect::<String>())
}

/// Writes text to stdout as it is. Returns false if the reader has gone, as `head` does.
pub fn try_print(text: &str) -> io::Result<bool> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        written => written.map(|()| true),
    }
}

/// Prints rows to stdout with every cell escaped, and each column as wide as its widest cell.
pub fn print_table(
    rows: impl IntoIterator<Item = impl IntoIterator<Item = String>>,
) -> io::Result<()> {
    let escape = |cell: String| escape_line(&cell).replace('\t', " ");
    let rows: Vec<Vec<String>> =
        rows.into_iter().map(|row| row.into_iter().map(escape).collect()).collect();
    let width =
        |column: usize| rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let mut out = io::stdout().lock();
    for row in rows {
        let cells: Vec<_> =
            row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        writeln!(out, "{}", cells.join("  ").trim_end())?;
    }
    Ok(())
}
