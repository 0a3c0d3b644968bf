//! The way in to the gateway: from a token and some headers to a session.

use std::sync::Arc;

use axum::RequestExt;
use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::middleware::Next;
use axum::response::Response;
use checkrein_api::TEAM_HEADER;
use checkrein_config::connection::SESSION_HEADER;
use checkrein_engine::SessionSpec;
use checkrein_gateway::{
    CallerSession, Gateway, GatewaySession, Login, USUAL_SESSION_HEADERS, has_any,
};
use checkrein_model::folded;

use crate::accounts::Caller;
use crate::rest::{ApiError, check_name};
use crate::{Server, admission};

pub const AGENT: &str = "x-checkrein-agent";

/// The name under which a key's request finds its session.
pub enum SessionName {
    Given(String),
    /// For requests that give none. Once that session has been ended, the next one opens another.
    Default(String),
}

impl SessionName {
    /// Each agent and each team has its own: `default-AGENT@TEAM`.
    fn default_of(agent: Option<&str>, team: Option<&str>) -> Self {
        let parts = [agent.map(|it| ["-", it]), team.map(|it| ["@", it])];
        Self::Default(
            ["default"].into_iter().chain(parts.into_iter().flatten().flatten()).collect(),
        )
    }

    pub fn as_str(&self) -> &str {
        let (Self::Given(name) | Self::Default(name)) = self;
        name
    }
}

/// Finds the request's session, and hands it to the gateway. Errors take the form of the client's wire.
pub async fn admit(State(server): State<Arc<Server>>, request: Request, next: Next) -> Response {
    let (uri, own) = (request.uri().clone(), Arc::clone(&server));
    let serve = move |mut request: Request| async move {
        let caller: Caller = request.extract_parts().await?;
        let gateway_session =
            own.gateway_session_for(&caller, request.headers(), SessionSpec::default()).await?;
        if !Gateway::calls_models_at(request.uri().path()) {
            own.refresh(&gateway_session).await?;
        }
        if let Some(login) =
            Login::beside_key(request.headers()).filter(|_| own.is_vendors_cli(request.headers()))
        {
            request.extensions_mut().insert(login);
        }
        request.extensions_mut().insert(CallerSession { gateway_session, token: caller.token });
        Ok(next.run(request).await)
    };
    admission::enter(&server, request, serve).await.unwrap_or_else(
        |ApiError { status, code, message, .. }| Gateway::refusal(&uri, status, code, message),
    )
}

impl Server {
    /// A session token has its own session. With a key, the headers name one, which is opened from
    /// `spec` if it is new.
    pub(crate) async fn gateway_session_for(
        &self,
        caller: &Caller,
        headers: &HeaderMap,
        spec: SessionSpec,
    ) -> Result<Arc<GatewaySession>, ApiError> {
        if let Some(session) = &caller.session {
            return Ok(self.known_gateway_session(session).await?);
        }
        let header = |name: &str| {
            let value = headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()));
            let value = value.filter(|value| !value.is_empty());
            value.map(|value| check_name(name, &value).map(|()| value.into_owned())).transpose()
        };
        let rules = self.engine.rules();
        let of_packs = rules.agents.values().filter_map(|agent| agent.session_header.as_deref());
        let own = of_packs.chain(USUAL_SESSION_HEADERS).find(|name| headers.contains_key(*name));
        let name = match (header(SESSION_HEADER)?, own) {
            (None, Some(own)) => header(own)?,
            (name, _) => name,
        };
        let named = header(AGENT)?;
        named.iter().try_for_each(|agent| self.check_agent(AGENT, agent))?;
        let agent = named.or(spec.agent).or_else(|| self.recognise(headers));
        let team = header(TEAM_HEADER)?;
        let teams = &rules.teams.of(&caller.user).teams;
        let own = team.as_deref().map(|name| teams.iter().find(|it| folded(it) == folded(name)));
        let billed = match (own, &team) {
            (Some(None), Some(name)) => Some(self.team_of(&caller.user, TEAM_HEADER, name).await?),
            _ => own.flatten().or(teams.first()).cloned(),
        };
        let name = name.map_or_else(
            || SessionName::default_of(agent.as_deref(), billed.as_deref()),
            SessionName::Given,
        );
        let spec = SessionSpec { user: caller.user.clone(), team: billed.clone(), agent, ..spec };
        let found = self.gateway_session_named(headers, name, spec).await?;
        if team.is_some() && found.session().team().as_deref() != billed.as_deref() {
            return Err(ApiError::invalid(
                TEAM_HEADER,
                "this session is billed to another team. Begin a new one.",
            ));
        }
        Ok(found)
    }

    /// The agent whose pack says that it sends one of these headers.
    fn recognise(&self, headers: &HeaderMap) -> Option<String> {
        let rules = self.engine.rules();
        rules
            .agents
            .iter()
            .find(|(_, agent)| has_any(headers, &agent.recognised_by))
            .map(|(name, _)| name.clone())
    }

    /// Whether a request is from an agent with which a user's login may be used.
    fn is_vendors_cli(&self, headers: &HeaderMap) -> bool {
        self.engine
            .rules()
            .agents
            .values()
            .any(|agent| agent.takes_login && has_any(headers, &agent.recognised_by))
    }

    /// Refuses an unknown agent. A misspelt name would otherwise run without the policies of the
    /// agent that was meant.
    pub(crate) fn check_agent(&self, field: &str, name: &str) -> Result<(), ApiError> {
        let rules = self.engine.rules();
        if rules.agents.contains_key(name) {
            return Ok(());
        }
        let hint = checkrein_model::hint(name, rules.agents.keys().map(String::as_str));
        Err(ApiError::invalid(field, format!("the server has no agent `{name}`. {hint}")))
    }
}
