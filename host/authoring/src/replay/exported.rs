//! The files that `sessions export` writes.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader};

use checkrein_api::{ChainedRecord, Session};
use checkrein_config::{Mistake, Mistakes};
use checkrein_engine::AuditRecord;
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{Deserialize, Serialize};

/// One line of an exported session.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ExportLine {
    /// The session, which comes before its records.
    Session(Box<Session>),
    /// One of its audit records.
    Record(Box<ChainedRecord>),
}

/// Their sessions, and their records by id.
pub fn read(files: &[String]) -> Result<(Vec<Session>, BTreeMap<i64, AuditRecord>), Mistakes> {
    let (mut sessions, mut records) = (HashMap::new(), BTreeMap::new());
    for file in files {
        let mistake = |line, message| Mistakes::from(Mistake { file: file.into(), line, message });
        let unreadable = |error| {
            let remedy = "Give sessions' ids, or else files from `checkrein sessions export`.";
            mistake(None, format!("the file cannot be read: {error}. {remedy}"))
        };
        let text = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(File::open(file).map_err(unreadable)?);
        for (number, line) in (1..).zip(BufReader::new(text).lines()) {
            let line = line.map_err(unreadable)?;
            take(&line, &mut sessions, &mut records).map_err(|why| mistake(Some(number), why))?;
        }
    }
    Ok((sessions.into_values().collect(), records))
}

fn take(
    line: &str,
    sessions: &mut HashMap<String, Session>,
    records: &mut BTreeMap<i64, AuditRecord>,
) -> Result<(), String> {
    if line.trim().is_empty() {
        return Ok(());
    }
    let line = serde_json::from_str(line).map_err(|error| {
        format!(
            "this is not a line of `checkrein sessions export`: {error}. Export the session again."
        )
    })?;
    match line {
        ExportLine::Session(session) => _ = sessions.insert(session.id.clone(), *session),
        ExportLine::Record(record) => {
            let (id, record) = (record.id, AuditRecord::from(record.record));
            if !sessions.contains_key(&record.session) {
                return Err(
                    "this record's session is not on an earlier line. Export the session again."
                        .into(),
                );
            }
            if records.insert(id, record.clone()).is_some_and(|earlier| earlier != record) {
                return Err(
                    "another record has this id. Replay exports of one store at a time.".into()
                );
            }
        }
    }
    Ok(())
}
