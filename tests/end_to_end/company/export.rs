//! Traces and audit records, as a collector of OTLP gets them.

use std::collections::BTreeSet;

use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::KeyValue;
use opentelemetry_proto::tonic::common::v1::any_value::Value as Any;
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;
use serde_json::{Value, json};

use crate::support::harness::{KEY, Site, eventually};
use crate::support::provider::Provider;
use crate::support::receiver::Receiver;
use crate::support::server::{Server, send};

fn attribute(attributes: &[KeyValue], key: &str) -> Value {
    match attributes.iter().find(|it| it.key == key).and_then(|it| it.value.clone()?.value) {
        Some(Any::StringValue(text)) => json!(text),
        Some(Any::IntValue(number)) => json!(number),
        _ => Value::Null,
    }
}

fn spans(collector: &Receiver) -> Vec<Span> {
    let requests = collector
        .taken("/v1/traces")
        .into_iter()
        .map(|it| ExportTraceServiceRequest::decode(it.1).unwrap());
    requests
        .flat_map(|it| it.resource_spans)
        .flat_map(|it| it.scope_spans)
        .flat_map(|it| it.spans)
        .collect()
}

/// Waits for the server's last record, and checks that none before it is missing.
pub fn assert_exported(collector: &Receiver, server: &Server) {
    let last = server.get("/v1/audit?limit=1")["data"][0]["id"].as_i64().unwrap();
    let ids = eventually(|| {
        let requests = collector
            .taken("/v1/logs")
            .into_iter()
            .map(|it| ExportLogsServiceRequest::decode(it.1).unwrap());
        let records = requests
            .flat_map(|it| it.resource_logs)
            .flat_map(|it| it.scope_logs)
            .flat_map(|it| it.log_records);
        let ids =
            records.map(|it| attribute(&it.attributes, "checkrein.audit.id").as_i64().unwrap());
        Some(BTreeSet::from_iter(ids.filter(|id| *id <= last))).filter(|ids| ids.contains(&last))
    });
    assert_eq!(ids, (1..=last).collect());
}

#[test]
fn a_model_call_joins_the_callers_trace_and_prompts_stay_out_unless_they_are_asked_for() {
    for has_prompts in [false, true] {
        let (provider, collector) = (Provider::start(Vec::new()), Receiver::start());
        let prompts = if has_prompts { ", prompts: true" } else { "" };
        let site = Site::new(&format!(
            "{}server: {{otlp: {{endpoint: '{}', secret_headers: {{x-key: MAIN_KEY}}{prompts}}}}}
policies: {{deny: {{handler: access.commands, factory_params: {{deny: [make]}}}}}}",
            provider.config("anthropic"),
            collector.url
        ));
        let server = Server::start(&site);
        let (session, token) = server.session(json!({"user": "ann"}));
        server.shell(&session, "make words-7f3a");
        let chat = json!({"model": "m1", "messages": [{"role": "user", "content": "words-7f3a"}]});
        let parent = format!("00-{}-{}-01", "ab".repeat(16), "cd".repeat(8));
        assert_eq!(
            send(
                server
                    .request(&token, "POST /v1/chat/completions")
                    .header("traceparent", parent)
                    .json(&chat)
            )
            .0,
            200
        );

        let call = eventually(|| spans(&collector).into_iter().find(|span| span.name == "chat m1"));
        assert_eq!((call.trace_id, call.parent_span_id), (vec![0xab; 16], vec![0xcd; 8]));
        let keys = [
            "operation.name",
            "provider.name",
            "request.model",
            "usage.input_tokens",
            "usage.output_tokens",
            "conversation.id",
        ];
        assert_eq!(
            json!(keys.map(|key| attribute(&call.attributes, &format!("gen_ai.{key}")))),
            json!(["chat", "anthropic", "m1", 1000, 100, session])
        );
        let denial =
            spans(&collector).into_iter().find(|span| span.name == "decide tool_call").unwrap();
        assert_eq!(attribute(&denial.attributes, "checkrein.decision"), "DENY");

        assert_exported(&collector, &server);
        for sent in ["/v1/traces", "/v1/logs"].map(|path| collector.taken(path)) {
            assert!(sent.iter().all(|(headers, _)| headers["x-key"] == KEY));
            assert_eq!(
                sent.iter().any(|it| String::from_utf8_lossy(&it.1).contains("words-7f3a")),
                has_prompts
            );
        }
    }
}

#[test]
fn the_audit_export_has_no_gap_after_an_outage_and_a_crash() {
    let collector = Receiver::start();
    let site = Site::new(&format!(
        "preset: none\nserver: {{otlp: {{endpoint: '{}', traces: false}}}}",
        collector.url
    ));
    let server = Server::start(&site);
    let session = server.session(json!({})).0;
    server.shell(&session, "ls");
    assert_exported(&collector, &server);

    collector.set_failing(true);
    (0..600).for_each(|_| assert_eq!(server.shell(&session, "ls")["decision"], "ALLOW"));
    collector.wait_for_a_refusal();
    drop(server);
    let server = Server::start(&site);
    server.shell(&session, "ls");
    collector.set_failing(false);
    assert_exported(&collector, &server);
    assert!(spans(&collector).is_empty());
}
