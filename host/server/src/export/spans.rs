//! A span for each decision and each model call. They wait in memory, and are dropped if too many do.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use checkrein_config::Otlp;
use checkrein_engine::{AuditRecord, ModelCall, Session};
use checkrein_model::{Digest, TraceParent, prefix, random_hex};
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::trace::v1::span::SpanKind;
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, ScopeSpans, Span, Status};
use parking_lot::Mutex;
use prost::Message;

use super::attributes::Attributes;
use super::{BATCH_BYTES, Collector, ExportBackoff, nanos, resource, scope};
use crate::Server;

const MAX_WAITING_BYTES: usize = 8 << 20;
const MAX_MODEL_CHARS: usize = 200;

#[derive(Default)]
pub struct SpanQueue {
    is_on: AtomicBool,
    has_content: AtomicBool,
    waiting: Mutex<QueuedSpans>,
    /// Locked while spans are sent.
    collector: tokio::sync::Mutex<Option<Collector>>,
}

#[derive(Default)]
struct QueuedSpans {
    spans: VecDeque<Span>,
    bytes: usize,
    dropped: u64,
}

impl SpanQueue {
    pub fn configure(&self, otlp: Option<&Otlp>) {
        self.has_content.store(otlp.is_some_and(|it| it.prompts), Ordering::Relaxed);
        self.is_on.store(otlp.is_some_and(|it| it.traces != Some(false)), Ordering::Relaxed);
    }

    pub fn add_decision(&self, record: &AuditRecord, trace: Option<TraceParent>) {
        self.add(&record.session, trace, || Span {
            name: format!("decide {}", record.phase.name()),
            kind: SpanKind::Internal.into(),
            start_time_unix_nano: nanos(record.at),
            end_time_unix_nano: nanos(record.at) + record.micros * 1000,
            attributes: Attributes::of_record(record, self.has_content.load(Ordering::Relaxed)).0,
            ..Span::default()
        });
    }

    pub fn add_call(&self, session: &Session, call: &ModelCall) {
        self.add(session.id().as_str(), call.trace, || {
            let (record, tokens, team) = (session.record(), call.usage.tokens, session.team());
            let model = session.vault().conceal(&call.model);
            let model = prefix(&model, MAX_MODEL_CHARS);
            let attributes = Attributes::of_session(
                record.id.as_str(),
                &record.user,
                team.as_deref(),
                record.agent.as_deref(),
            )
            .text("gen_ai.operation.name", "chat")
            .text("gen_ai.provider.name", call.vendor.unwrap_or(&call.provider))
            .text("gen_ai.request.model", model)
            .count("gen_ai.usage.input_tokens", tokens.all_input())
            .count("gen_ai.usage.output_tokens", tokens.output)
            .count("gen_ai.usage.cache_read.input_tokens", tokens.cache_read)
            .count("gen_ai.usage.cache_creation.input_tokens", tokens.cache_write)
            .text("error.type", call.failed.then_some("_OTHER"))
            .text("checkrein.provider", call.provider.as_str())
            .with("checkrein.cost_usd", Value::DoubleValue(call.usage.cost.usd()));
            Span {
                name: format!("chat {model}"),
                kind: SpanKind::Client.into(),
                start_time_unix_nano: nanos(call.began),
                end_time_unix_nano: nanos(session.now()),
                attributes: attributes.0,
                status: call
                    .failed
                    .then(|| Status { code: StatusCode::Error.into(), ..Status::default() }),
                ..Span::default()
            }
        });
    }

    /// Without a caller's trace, the spans of one session share one.
    fn add(&self, session: &str, trace: Option<TraceParent>, span: impl FnOnce() -> Span) {
        if !self.is_on.load(Ordering::Relaxed) || trace.is_some_and(|it| !it.is_sampled) {
            return;
        }
        let span = Span {
            trace_id: trace
                .map_or_else(|| Digest::of(session).bytes()[..16].into(), |it| it.trace.into()),
            parent_span_id: trace.map(|it| it.span.into()).unwrap_or_default(),
            span_id: Digest::of(random_hex::<8>()).bytes()[..8].into(),
            ..span()
        };
        let (bytes, mut waiting) = (span.encoded_len(), self.waiting.lock());
        if waiting.bytes + bytes > MAX_WAITING_BYTES {
            waiting.dropped += 1;
        } else {
            waiting.bytes += bytes;
            waiting.spans.push_back(span);
        }
    }
}

pub async fn keep_sending_spans(server: Arc<Server>) {
    let mut pace = ExportBackoff { what: "traces", failures: 0 };
    loop {
        pace.after(send_spans(&server).await).await;
    }
}

/// Sends the oldest spans, which go on waiting if that fails. Returns whether there may be more.
pub async fn send_spans(server: &Server) -> Result<bool, String> {
    let (queue, settings, mut bytes) = (&server.spans, server.settings(), 0);
    let mut collector = queue.collector.lock().await;
    let fits = |span: &&Span| {
        let has_room = bytes < BATCH_BYTES;
        bytes += if has_room { span.encoded_len() } else { 0 };
        has_room
    };
    let spans: Vec<Span> = queue.waiting.lock().spans.iter().take_while(fits).cloned().collect();
    let count = spans.len();
    if let Some(otlp) = settings.otlp.as_ref().filter(|_| count > 0) {
        let scope_spans = vec![ScopeSpans { scope: scope(), spans, ..ScopeSpans::default() }];
        let resource_spans =
            vec![ResourceSpans { resource: resource(), scope_spans, ..ResourceSpans::default() }];
        Collector::kept(&mut collector, otlp)?
            .post("traces", &ExportTraceServiceRequest { resource_spans })
            .await?;
    }
    let mut waiting = queue.waiting.lock();
    waiting.spans.drain(..count);
    waiting.bytes -= bytes;
    if let dropped @ 1.. = std::mem::take(&mut waiting.dropped) {
        tracing::warn!("{dropped} spans were dropped, since the collector did not keep up");
    }
    Ok(bytes >= BATCH_BYTES)
}
