//! One client's session with a relay.

use std::borrow::Cow;
use std::sync::Arc;

use rmcp::model::*;
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use crate::{Caller, Failure, Inbound, Relay};

const BACKLOG: usize = 64;

type Context = RequestContext<RoleServer>;
type Answer<T> = Result<T, ErrorData>;

pub struct Handler {
    relay: Arc<Relay>,
    /// Passes the server's notifications on until the session ends.
    notifier: parking_lot::Mutex<JoinSet<()>>,
}

impl Handler {
    pub fn new(relay: Arc<Relay>) -> Self {
        Self { relay, notifier: Default::default() }
    }

    async fn forward<T: DeserializeOwned>(
        &self,
        method: &str,
        params: impl Serialize,
        context: Context,
    ) -> Answer<T> {
        let params = json!(params);
        read(
            self.while_listening(|caller| self.relay.request(method, params, caller), context)
                .await?,
        )
    }

    /// Waits for `work`, and meanwhile hands the client what the server sends for this request.
    async fn while_listening<F: Future<Output = Result<Value, Failure>>>(
        &self,
        work: impl FnOnce(Caller) -> F,
        context: Context,
    ) -> Answer<Value> {
        let (caller, mut inbound) = mpsc::channel(BACKLOG);
        let listening = async {
            while let Some(message) = inbound.recv().await {
                self.pass_on(message, &context).await;
            }
        };
        let working = async { tokio::join!(Box::pin(work(caller)), listening).0 };
        let answer = context.ct.run_until_cancelled(working).await;
        Ok(answer.unwrap_or(Err("The request was cancelled.".to_owned().into()))?)
    }

    async fn pass_on(&self, message: Inbound, context: &Context) {
        match message {
            Inbound::Notification(mut notification) => {
                if notification["method"] == "notifications/progress" {
                    let Some(token) = context.meta.get_progress_token() else { return };
                    notification["params"]["progressToken"] = json!(token);
                }
                notify(&self.relay, &context.peer, notification).await;
            }
            Inbound::Request(request, reply) => {
                _ = reply.send(self.ask(request, &context.peer).await)
            }
        }
    }

    async fn ask(&self, mut request: Value, client: &Peer<RoleServer>) -> Result<Value, Failure> {
        request["params"] = self.relay.judged(None, request["params"].take()).await?;
        match client.send_request(read(request)?).await {
            Ok(answer) => Ok(json!(answer)),
            Err(rmcp::ServiceError::McpError(error)) => Err(error.into()),
            Err(error) => Err(format!("The client gave no answer: {error}.").into()),
        }
    }
}

async fn notify(relay: &Relay, client: &Peer<RoleServer>, notification: Value) {
    if let Some(notification) = relay.masked(notification).await.and_then(|it| read(it).ok()) {
        _ = client.send_notification(notification).await;
    }
}

fn read<T: DeserializeOwned>(value: Value) -> Answer<T> {
    serde_json::from_value(value).map_err(|error| {
        ErrorData::internal_error(format!("The MCP server's answer is malformed: {error}."), None)
    })
}

#[allow(deprecated, reason = "clients still use logging and subscriptions")]
impl ServerHandler for Handler {
    /// The later, stateless revision has no way to pass on a server's own requests, and its clients fall back on these.
    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        ProtocolVersion::KNOWN_VERSIONS.iter().filter(|it| it.has_initialize()).cloned().collect()
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: Context,
    ) -> Answer<InitializeResult> {
        let mut described = self.relay.describe().await?;
        described["protocolVersion"] = json!(self.negotiate_initialize(&request)?.protocol_version);
        context.peer.set_peer_info(request);
        read(described)
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let (Some(mut notifications), relay) =
            (self.relay.notifications(), Arc::clone(&self.relay))
        else {
            return;
        };
        let mut notifier = JoinSet::new();
        notifier.spawn(async move {
            loop {
                match notifications.recv().await {
                    Ok(notification) => notify(&relay, &context.peer, notification).await,
                    Err(RecvError::Lagged(_)) => {}
                    Err(RecvError::Closed) => return,
                }
            }
        });
        *self.notifier.lock() = notifier;
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Answer<ListToolsResult> {
        read(
            self.while_listening(
                async |_| Ok(json!({"tools": self.relay.tools().await?})),
                context,
            )
            .await?,
        )
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Answer<CallToolResponse> {
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        let call =
            async |caller| Ok(self.relay.call_tool(&request.name, arguments, Some(caller)).await);
        read::<CallToolResult>(self.while_listening(call, context).await?).map(Into::into)
    }

    async fn list_resources(
        &self,
        request: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Answer<ListResourcesResult> {
        self.forward("resources/list", request, context).await
    }

    async fn list_resource_templates(
        &self,
        request: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Answer<ListResourceTemplatesResult> {
        self.forward("resources/templates/list", request, context).await
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Answer<ReadResourceResponse> {
        self.forward::<ReadResourceResult>("resources/read", json!({"uri": request.uri}), context)
            .await
            .map(Into::into)
    }

    async fn subscribe(&self, request: SubscribeRequestParams, context: Context) -> Answer<()> {
        self.forward::<Value>("resources/subscribe", request, context).await.map(drop)
    }

    async fn unsubscribe(&self, request: UnsubscribeRequestParams, context: Context) -> Answer<()> {
        self.forward::<Value>("resources/unsubscribe", request, context).await.map(drop)
    }

    async fn list_prompts(
        &self,
        request: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Answer<ListPromptsResult> {
        self.forward("prompts/list", request, context).await
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        context: Context,
    ) -> Answer<GetPromptResponse> {
        self.forward::<GetPromptResult>("prompts/get", request, context).await.map(Into::into)
    }

    async fn complete(
        &self,
        request: CompleteRequestParams,
        context: Context,
    ) -> Answer<CompleteResult> {
        self.forward("completion/complete", request, context).await
    }

    async fn set_level(&self, request: SetLevelRequestParams, context: Context) -> Answer<()> {
        self.forward::<Value>("logging/setLevel", request, context).await.map(drop)
    }
}
