//! One event as one line. No text in it can start another line or pass for another field.

use std::fmt::{Debug, Write};

use checkrein_model::{Timestamp, escape_line};
use serde_json::Value;
use tracing::Level;
use tracing::field::{Field, Visit};

/// How a server's log is written.
#[allow(missing_docs, reason = "they would be repeated in `--help`")]
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

pub struct Line {
    at: Timestamp,
    level: Level,
    message: String,
    fields: Vec<(&'static str, Value)>,
}

impl Line {
    pub fn new(level: Level, message: String) -> Self {
        Self { at: Timestamp::now(), level, message, fields: Vec::with_capacity(5) }
    }

    pub fn render(self, format: Format) -> String {
        let (time, level) = (format!("{:.3}", self.at), self.level);
        match format {
            Format::Json => {
                let own =
                    [("timestamp", time), ("level", level.to_string()), ("message", self.message)];
                let own = own.map(|(name, text)| (name, Value::from(text)));
                let object: Value = self.fields.into_iter().chain(own).collect();
                // Some readers take these for line breaks, and JSON does not escape them.
                let spell =
                    |line: String, c: char| line.replace(c, &format!("\\u{:04x}", c as u32));
                ['\u{85}', '\u{2028}', '\u{2029}'].into_iter().fold(object.to_string(), spell)
            }
            Format::Text => {
                let mut line = format!("{time} {level:<5} {}", self.message);
                for (name, value) in self.fields {
                    _ = write!(line, " {name}={value}");
                }
                escape_line(&line)
            }
        }
    }
}

impl Visit for Line {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.record_str(field, &format!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        match field.name() {
            "message" => self.message = value.into(),
            name => self.fields.push((name, value.into())),
        }
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.fields.push((field.name(), value.into()));
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.fields.push((field.name(), value.into()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_from_outside_stays_within_its_line_and_its_field() {
        let forged = "a\" status=200\r\n\u{2028}\u{85}\x1b[2K";
        let line = || Line {
            fields: vec![("user", forged.into())],
            ..Line::new(Level::INFO, forged.into())
        };
        let (text, json) = (line().render(Format::Text), line().render(Format::Json));
        assert!(text.contains(r#" user="a\" status=200\r\n"#), "{text}");
        assert_eq!(serde_json::from_str::<Value>(&json).unwrap()["user"], forged);
        assert!((text + &json).bytes().all(|byte| (b' '..=b'~').contains(&byte)));
    }
}
