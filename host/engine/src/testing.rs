//! A real engine with real guests and a scripted person, for tests.

#![allow(clippy::unwrap_used, reason = "a test engine that cannot be built should fail its test")]

use std::path::Path;
use std::sync::Arc;

use checkrein_config::{Config, Document, Grants, HttpGrant, Mistakes};
use checkrein_model::granted_calls::{Completion, HttpRequest, HttpResponse};
use checkrein_model::{Level, ToolMap, Usage};
use checkrein_runtime::Runtime;
use checkrein_store::{SqlStore, Store, TrailQuery};
use tokio::sync::{Mutex, OnceCell, mpsc, oneshot, watch};

use crate::{
    AgentRules, Answer, Approver, AuditRecord, Engine, GrantedServices, Policies, PolicyRecord,
    Question, Registry, Rules, Session, SessionSpec,
};

/// A runtime whose cache lies beside the test binary.
pub fn runtime() -> Runtime {
    Runtime::new(Some(&std::env::current_exe().unwrap().with_file_name("checkrein-cache"))).unwrap()
}

/// The builtins and the test guests, compiled once for the process.
pub async fn registry() -> &'static Registry {
    static REGISTRY: OnceCell<Registry> = OnceCell::const_new();
    let load = async {
        let mut registry = Registry::new(&runtime());
        registry.add(include_bytes!("../../../tests/guests/probe.wasm")).await.unwrap();
        registry
    };
    REGISTRY.get_or_init(|| load).await
}

/// Reads a configuration, and attaches its top-level `policies` at `level`.
pub async fn attach(level: Level, yaml: &str) -> Result<(Config, Policies), Mistakes> {
    let mut mistakes = Mistakes::default();
    let config =
        Config::read(&Document::parse(Path::new("test.yaml"), yaml.as_bytes())?, &mut mistakes);
    let policies = registry().await.attach_all(level, &config.policies, &mut mistakes).await;
    mistakes.check().map(|()| (config, policies))
}

/// The top-level `policies` of a configuration, as a session takes them.
pub fn records(yaml: &str) -> Vec<PolicyRecord> {
    let document = Document::parse(Path::new("test.yaml"), yaml.as_bytes()).unwrap();
    let entries = document.value()["policies"].as_object().into_iter().flatten();
    entries.map(|(name, entry)| PolicyRecord::new(name, entry.clone(), "dev")).collect()
}

/// An engine made from a configuration.
pub struct TestEngine {
    /// The configuration.
    pub config: Config,
    /// The engine.
    pub engine: Arc<Engine>,
    /// The model that policies call.
    pub model: Arc<Model>,
    /// What [`TestEngine::session`] opens.
    pub spec: SessionSpec,
}

impl TestEngine {
    /// An engine on a store in memory.
    pub async fn new(yaml: &str) -> Self {
        Self::on(Arc::new(SqlStore::in_memory().unwrap()), yaml).await
    }

    /// An engine on the given store.
    pub async fn on(store: Arc<dyn Store>, yaml: &str) -> Self {
        let (config, server) = attach(Level::Server, yaml).await.unwrap();
        let mut mistakes = Mistakes::default();
        let agent_policies =
            registry().await.attach_all(Level::Agent, &config.agent.policies, &mut mistakes).await;
        mistakes.check().unwrap();
        let spec = SessionSpec {
            user: "dev".into(),
            workspace: Some("/work".into()),
            ..SessionSpec::default()
        };
        let model = Arc::new(Model::default());
        let rules = Rules {
            teams: Default::default(),
            registry: registry().await.clone(),
            server,
            labels: config.labels.clone(),
            default_agent: AgentRules::new(&config.agent, agent_policies, ToolMap::default())
                .into(),
            agents: Default::default(),
        };
        let engine = Engine::new(store, model.clone(), rules);
        Self { engine, model, config, spec }
    }

    /// Opens a session.
    pub async fn session(&self, person: Arc<Person>) -> Arc<Session> {
        self.engine.open(self.spec.clone(), person).await.unwrap()
    }

    /// A session's audit trail, oldest first.
    pub async fn audit(&self, session: &Session) -> Vec<AuditRecord> {
        let session = Some(session.id().to_string());
        let query = TrailQuery { session, limit: u32::MAX, ..TrailQuery::default() };
        let page = self.engine.store.trail(query).await.unwrap();
        assert_eq!(page.next, None, "the trail is longer than a page");
        page.entries.into_iter().map(|entry| entry.record).collect()
    }
}

/// A model that echoes each message, and takes as long over `slow` as the test wants.
#[derive(Default)]
pub struct Model {
    /// How many calls have begun.
    pub calls: watch::Sender<usize>,
    /// Whether `slow` may be answered yet.
    pub released: watch::Sender<bool>,
}

#[async_trait::async_trait]
impl GrantedServices for Model {
    async fn complete(
        &self,
        _: &Arc<Session>,
        _: Option<&str>,
        request: &Completion,
        _: &mut Usage,
    ) -> Result<String, String> {
        self.calls.send_modify(|calls| *calls += 1);
        self.released
            .subscribe()
            .wait_for(|released| *released || request.user != "slow")
            .await
            .unwrap();
        Ok(request.user.clone())
    }

    async fn send(
        &self,
        _: &Grants,
        _: &HttpGrant,
        _: &HttpRequest,
    ) -> Result<HttpResponse, String> {
        Err("the test engine has no servers".into())
    }
}

/// Someone who answers questions.
pub struct Person {
    always: Option<Answer>,
    outbox: mpsc::UnboundedSender<Pending>,
    inbox: Mutex<mpsc::UnboundedReceiver<Pending>>,
}

/// A question that a [`Person`] has been asked.
pub struct Pending {
    /// The question.
    pub question: Question,
    reply: oneshot::Sender<Answer>,
}

impl Person {
    /// One who answers only when the test says so.
    pub fn new() -> Arc<Self> {
        Self::with(None)
    }

    /// One who gives the same answer to everything, at once.
    pub fn always(approve: bool) -> Arc<Self> {
        Self::with(Some(reply(approve)))
    }

    /// Waits for the next question.
    pub async fn next_question(&self) -> Pending {
        self.inbox.lock().await.recv().await.unwrap()
    }

    /// The questions that have come since the last look.
    pub async fn questions(&self) -> Vec<Question> {
        let mut inbox = self.inbox.lock().await;
        std::iter::from_fn(|| inbox.try_recv().ok()).map(|pending| pending.question).collect()
    }

    fn with(always: Option<Answer>) -> Arc<Self> {
        let (outbox, inbox) = mpsc::unbounded_channel();
        Arc::new(Self { always, outbox, inbox: Mutex::new(inbox) })
    }
}

impl Pending {
    /// Approves or declines.
    pub fn answer(self, approve: bool) {
        self.reply.send(reply(approve)).unwrap();
    }

    /// Waits until the engine no longer wants an answer.
    pub async fn withdrawn(mut self) {
        self.reply.closed().await;
    }
}

#[async_trait::async_trait]
impl Approver for Person {
    async fn ask(&self, question: &Question) -> Answer {
        let (reply, replied) = oneshot::channel();
        _ = self.outbox.send(Pending { question: question.clone(), reply });
        match self.always.clone() {
            Some(reply) => reply,
            None => replied.await.unwrap_or(Answer::Unattended),
        }
    }
}

fn reply(approve: bool) -> Answer {
    if approve { Answer::Approved } else { Answer::Declined(None) }
}
