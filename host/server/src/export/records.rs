//! The audit trail as log records.
//!
//! They are read from the store, and the position is stored only once the collector has them. So an outage or a
//! crash leaves no gap, and at worst repeats one request. One replica exports for all.

use std::sync::Arc;

use checkrein_config::Otlp;
use checkrein_model::{Decision, Timestamp};
use checkrein_store::{AuditEntry, RecordKind, Store, StoreError, TrailQuery};
use opentelemetry_proto::tonic::collector::logs::v1::{
    ExportLogsServiceRequest, ExportLogsServiceResponse,
};
use opentelemetry_proto::tonic::logs::v1::{LogRecord, ResourceLogs, ScopeLogs, SeverityNumber};
use prost::Message;

use super::attributes::{Attributes, text};
use super::{BATCH_BYTES, Collector, ExportBackoff, nanos, resource, scope};
use crate::Server;

const PAGE: u32 = 500;

#[derive(Default)]
struct Exporter {
    collector: Option<Collector>,
    /// The last record that this process has seen exported, while the export is on.
    last: Option<i64>,
}

pub async fn keep_sending_records(server: Arc<Server>) {
    let (mut exporter, mut pace) =
        (Exporter::default(), ExportBackoff { what: "audit records", failures: 0 });
    let mut may_be_on = true;
    loop {
        let settings = server.settings();
        let round = match settings.otlp.as_ref().filter(|it| it.audit != Some(false)) {
            Some(otlp) => {
                may_be_on = true;
                exporter.send_next(&*server.store, otlp).await
            }
            None => {
                exporter.last = None;
                may_be_on = may_be_on && server.store.stop_export().await.is_err();
                Ok(false)
            }
        };
        pace.after(round).await;
    }
}

impl Exporter {
    /// Returns whether more may be waiting.
    async fn send_next(&mut self, store: &dyn Store, otlp: &Otlp) -> Result<bool, String> {
        let failed = |error: StoreError| error.to_string();
        if self.last == Some(store.last_record().await.map_err(failed)?) {
            return Ok(false);
        }
        self.last = store.claim_export().await.map_err(failed)?;
        let Some(after) = self.last else { return Ok(false) };
        let page = store
            .trail(TrailQuery { after: Some(after), limit: PAGE, ..TrailQuery::default() })
            .await
            .map_err(failed)?;

        let (mut log_records, mut bytes, mut last) = (Vec::new(), 0, after);
        for entry in &page.entries {
            let record = log_record(entry, otlp.prompts);
            (bytes, last) = (bytes + record.encoded_len(), entry.link.id);
            log_records.push(record);
            if bytes >= BATCH_BYTES {
                break;
            }
        }
        if log_records.is_empty() {
            return Ok(false);
        }
        let has_more = page.next.is_some() || log_records.len() < page.entries.len();
        let scope_logs = vec![ScopeLogs { scope: scope(), log_records, ..ScopeLogs::default() }];
        let resource_logs =
            vec![ResourceLogs { resource: resource(), scope_logs, ..ResourceLogs::default() }];
        let collector = Collector::kept(&mut self.collector, otlp)?;
        let answer = collector.post("logs", &ExportLogsServiceRequest { resource_logs }).await?;
        // The protocol forbids sending again what was rejected in this way.
        let partly =
            ExportLogsServiceResponse::decode(answer).ok().and_then(|it| it.partial_success);
        if let Some(count) = partly.map(|it| it.rejected_log_records).filter(|count| *count > 0) {
            tracing::error!(
                "the collector rejected {count} of the audit records after {after}, up to {last}"
            );
        }
        store.advance_export(last).await.map_err(failed)?;
        self.last = Some(last);
        Ok(has_more)
    }
}

fn log_record(AuditEntry { link, record }: &AuditEntry, with_content: bool) -> LogRecord {
    let attributes = Attributes::of_record(record, with_content)
        .count("checkrein.audit.id", link.id.unsigned_abs())
        .text("log.record.uid", link.hash.as_str());
    let (name, body) = match record.phase {
        RecordKind::Change => ("checkrein.change", record.text_at(&["action"]).unwrap_or_default()),
        phase => ("checkrein.decision", format!("{} {}", record.decision.name(), phase.name())),
    };
    let severity =
        if record.decision == Decision::Deny { SeverityNumber::Warn } else { SeverityNumber::Info };
    LogRecord {
        time_unix_nano: nanos(record.at),
        observed_time_unix_nano: nanos(Timestamp::now()),
        severity_number: severity.into(),
        event_name: name.into(),
        body: Some(text(&body)),
        attributes: attributes.0,
        ..LogRecord::default()
    }
}
