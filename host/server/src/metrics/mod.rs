//! What this process has counted, for Prometheus.

mod names;

use std::time::Duration;

use checkrein_engine::ModelCall;
use checkrein_model::Level;
use checkrein_store::{ApprovalStatus, AuditRecord};
use prometheus::core::Collector;
use prometheus::{
    CounterVec, HistogramOpts, HistogramVec, IntCounterVec, IntGauge, Opts, Registry, TextEncoder,
};
use serde_json::json;

use self::names::Names;
pub use self::names::OTHER;

/// In seconds: from a warm policy to one that asks a model.
const BUCKETS: [f64; 12] =
    [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1.0, 5.0, 30.0];

pub struct Metrics {
    registry: Registry,
    decisions: IntCounterVec,
    decision_seconds: HistogramVec,
    verdicts: IntCounterVec,
    policy_seconds: HistogramVec,
    pending: IntGauge,
    resolved: IntCounterVec,
    calls: IntCounterVec,
    retries: IntCounterVec,
    tokens: CounterVec,
    cost: CounterVec,
    requests: IntCounterVec,
    request_seconds: HistogramVec,
    sessions: IntGauge,
    policies: Names,
    handlers: Names,
    models: Names,
}

fn registered<C: Collector + Clone + 'static>(
    registry: &Registry,
    made: prometheus::Result<C>,
) -> C {
    let result =
        made.and_then(|metric| registry.register(Box::new(metric.clone())).map(|()| metric));
    result.expect("the names below are valid and distinct")
}

impl Default for Metrics {
    fn default() -> Self {
        let registry = Registry::new();
        let opts = |name: &str, help: &str| Opts::new(name, help).namespace("checkrein");
        let count = |name, help, labels: &[&str]| {
            registered(&registry, IntCounterVec::new(opts(name, help), labels))
        };
        let sum = |name, help, labels: &[&str]| {
            registered(&registry, CounterVec::new(opts(name, help), labels))
        };
        let gauge = |name, help| registered(&registry, IntGauge::with_opts(opts(name, help)));
        let time = |name, help, labels: &[&str]| {
            let opts = HistogramOpts::from(opts(name, help)).buckets(BUCKETS.into());
            registered(&registry, HistogramVec::new(opts, labels))
        };
        let (policy, model) = (["policy", "level", "verdict", "mode"], ["provider", "model"]);
        Self {
            decisions: count("decisions_total", "Recorded decisions.", &["phase", "decision"]),
            decision_seconds: time(
                "decision_duration_seconds",
                "Time of a whole chain.",
                &["phase"],
            ),
            verdicts: count("policy_verdicts_total", "What each policy said.", &policy),
            policy_seconds: time("policy_duration_seconds", "Time of one policy.", &policy),
            pending: gauge("approvals_pending", "Approvals in the store with no answer."),
            resolved: count("approvals_resolved_total", "Approvals that were closed.", &["status"]),
            calls: count(
                "gateway_requests_total",
                "Requests to providers.",
                &["provider", "model", "outcome"],
            ),
            retries: count("gateway_retries_total", "Requests that repeated a failed one.", &model),
            tokens: sum("gateway_tokens_total", "Tokens charged.", &["provider", "model", "kind"]),
            cost: sum("gateway_cost_usd_total", "Dollars charged.", &model),
            requests: count(
                "http_requests_total",
                "HTTP requests.",
                &["method", "route", "status"],
            ),
            request_seconds: time(
                "http_request_duration_seconds",
                "Time to a response's headers.",
                &["route"],
            ),
            sessions: gauge("sessions_live", "Open sessions in memory."),
            policies: Names::default(),
            handlers: Names::default(),
            models: Names::default(),
            registry,
        }
    }
}

impl Metrics {
    pub fn decided(&self, record: &AuditRecord) {
        let seconds = |micros| Duration::from_micros(micros).as_secs_f64();
        self.decisions.with_label_values(&[record.phase.name(), record.decision.name()]).inc();
        if !record.steps.is_empty() {
            self.decision_seconds
                .with_label_values(&[record.phase.name()])
                .observe(seconds(record.micros));
        }
        for step in &record.steps {
            // A session's policy is labelled by its handler, since users choose the policies' names
            // and only an admin adds a handler.
            let policy = match step.level {
                Level::Session => self.handlers.label(&step.handler, true),
                _ => self.policies.label(&step.policy, true),
            };
            let mode = if step.shadow { "shadow" } else { "enforce" };
            let labels = [policy, step.level.name(), step.verdict.name(), mode];
            self.verdicts.with_label_values(&labels).inc();
            self.policy_seconds.with_label_values(&labels).observe(seconds(step.micros));
        }
    }

    pub fn resolved(&self, status: ApprovalStatus) {
        self.resolved.with_label_values(&[json!(status).as_str().unwrap_or(OTHER)]).inc();
    }

    pub fn called(&self, call: &ModelCall) {
        let provider = call.provider.as_str();
        let model = self.models.label(&call.model, call.priced || !call.failed);
        let outcome = if call.failed { "failed" } else { "charged" };
        self.calls.with_label_values(&[provider, model, outcome]).inc();
        self.retries.with_label_values(&[provider, model]).inc_by(call.retry.into());
        self.cost.with_label_values(&[provider, model]).inc_by(call.usage.cost.usd());
        let tokens = call.usage.tokens;
        for (kind, count) in [
            ("input", tokens.input),
            ("output", tokens.output),
            ("cache_read", tokens.cache_read),
            ("cache_write", tokens.cache_write),
        ] {
            self.tokens.with_label_values(&[provider, model, kind]).inc_by(count as f64);
        }
    }

    pub fn served(&self, method: &str, route: &str, status: u16, took: Duration) {
        self.requests.with_label_values(&[method, route, &status.to_string()]).inc();
        self.request_seconds.with_label_values(&[route]).observe(took.as_secs_f64());
    }

    /// Everything in the text format, with the two figures that are read and not counted.
    pub fn render(&self, pending: u32, sessions: usize) -> prometheus::Result<String> {
        self.pending.set(pending.into());
        self.sessions.set(sessions as i64);
        TextEncoder::new().encode_to_string(&self.registry.gather())
    }
}
