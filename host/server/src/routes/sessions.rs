//! `/v1/sessions`.

use std::sync::Arc;

use aide::axum::routing::{get_with, post_with};
use axum::Json;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use checkrein_api::{NewPolicy, NewSession, SESSIONS, Session, TEAM_HEADER};
use checkrein_engine::{ChangeError, OpenError, SessionSpec};
use checkrein_model::Secret;
use checkrein_store::{AuditRecord, Role, TokenRecord};
use serde_json::json;

use super::policy_entry::new_record;
use crate::accounts::new_token;
use crate::rest::{
    ApiError, App, Body, Id, Member, MemberOrAuditor, Person, Reply, Routes, check_name,
    check_workspace,
};

pub fn routes() -> Routes {
    Routes::new()
        .api_route(
            SESSIONS,
            post_with(create, |op| op.summary("Open a session, and get its token"))
                .get_with(super::session_list::list, |op| {
                    op.summary("List sessions, newest first")
                }),
        )
        .api_route(
            "/v1/sessions/{id}",
            get_with(read, |op| op.summary("Read a session")).delete_with(end, |op| {
                op.summary("End a session and its descendants, and revoke their tokens")
            }),
        )
}

async fn create(
    State(server): App,
    Member(caller): Member,
    headers: HeaderMap,
    Body(new): Body<NewSession>,
) -> Reply<Session> {
    let NewSession { mut user, parent, name, team, agent, workspace, own_loop, policies, resume } =
        new;
    resume.iter().try_for_each(|id| check_name("resume", id))?;
    if caller.role == Role::Agent && resume.is_some() {
        return Err(ApiError::forbidden(
            "an agent key cannot open a session again. Use the user's key.",
        )
        .at("resume"));
    }
    if resume.is_some() && team.is_some() {
        return Err(ApiError::invalid("team", "a session keeps its team. Leave it out."));
    }
    if let Some(user) = &mut user {
        check_name("user", user.trim())?;
        *user = server.spelling(&caller, user).await?;
    }
    name.iter().try_for_each(|name| check_name("name", name))?;
    agent.iter().try_for_each(|agent| server.check_agent("agent", agent))?;
    workspace.as_deref().map(check_workspace).transpose()?;
    if user.as_ref().is_some_and(|user| !caller.acts_for(user)) {
        return Err(ApiError::forbidden(
            "only an admin can open a session for someone else. Leave it out.",
        )
        .at("user"));
    }
    if caller.role == Role::Agent && policies.as_ref().is_some_and(|given| !given.is_empty()) {
        let remedy = "an agent key cannot attach policies. Use the user's key, or leave them out.";
        return Err(ApiError::forbidden(remedy).at("policies"));
    }
    let parent = match parent {
        Some(id) => Some(
            server.gateway_session_of(&caller, &id).await.map_err(|error| error.at("parent"))?,
        ),
        None => None,
    };
    let parent = parent.map(|parent| Arc::clone(parent.session()));
    if parent.iter().zip(&user).any(|(parent, user)| parent.record().user != *user) {
        return Err(ApiError::invalid(
            "user",
            "a child belongs to its parent's user. Leave it out.",
        ));
    }
    let record = |(index, policy): (usize, NewPolicy)| {
        new_record(policy, &caller, &format!("policies.{index}."))
    };
    let policies =
        policies.into_iter().flatten().enumerate().map(record).collect::<Result<_, _>>()?;
    let user = user.unwrap_or_else(|| caller.user.clone());
    if user != caller.user
        && server.store.user(user.clone()).await?.is_some_and(|it| it.removed.is_some())
    {
        return Err(
            ApiError::conflict("this user has been removed. Add them again first.").at("user")
        );
    }
    let in_header =
        headers.get(TEAM_HEADER).map(|it| String::from_utf8_lossy(it.as_bytes()).into_owned());
    let team = match (team, in_header) {
        (Some(_), _) if parent.is_some() => {
            return Err(ApiError::invalid(
                "team",
                "a child is billed to its parent's team. Leave it out.",
            ));
        }
        (Some(team), _) => Some(server.team_of(&user, "team", &team).await?),
        (None, Some(team)) if parent.is_none() => {
            Some(server.team_of(&user, TEAM_HEADER, &team).await?)
        }
        _ => None,
    };
    server.count_session(parent.as_ref().map_or(&user, |parent| &parent.record().user)).await?;

    let opened = server
        .open(SessionSpec {
            parent,
            user,
            alias: name,
            team,
            agent,
            workspace,
            own_loop: own_loop == Some(true),
            policies,
            resume: resume.as_deref().map(Into::into),
        })
        .await;
    let gateway_session = opened.map_err(|error| match error {
        OpenError::Policies(ChangeError::Invalid { index, problems, .. }) => {
            ApiError::problems(&["policies", &index.to_string()], &problems)
        }
        OpenError::Policies(error @ (ChangeError::Duplicate(_) | ChangeError::TooMany)) => {
            ApiError::invalid("policies", error)
        }
        other => other.into(),
    })?;
    if resume.is_some() {
        gateway_session.forget_run().await?;
    }
    let (record, token) = (gateway_session.session().record().clone(), Secret::token());
    let session = Some(record.id.clone());
    let issued = TokenRecord {
        session,
        issuer: caller.token.clone(),
        expires: caller.expires,
        ..new_token(Role::Session, &record.user)
    };
    server.add_token(&token, issued, &caller.user).await?;
    Ok(Json(Session {
        token: Some(token.expose().into()),
        ..Session::load(&*server.store, record).await?
    }))
}

async fn read(
    State(server): App,
    MemberOrAuditor(caller): MemberOrAuditor,
    Path(Id { id }): Path<Id>,
) -> Reply<Session> {
    Ok(Json(Session::load(&*server.store, server.record_of(&caller, &id).await?).await?))
}

async fn end(
    State(server): App,
    Person(caller): Person,
    Path(Id { id }): Path<Id>,
) -> Reply<Session> {
    let record = server.record_of(&caller, &id).await?;
    let billed = server.billed_team(&record);
    if !caller.acts_for(&record.user)
        && !server.known_viewer(&caller).is_some_and(|it| it.manages(billed.as_deref()))
    {
        return Err(ApiError::forbidden("its user has left your team. Ask an admin to end it."));
    }
    let session = record.id;
    let change =
        AuditRecord::change(&caller.user, Some(&session), AuditRecord::SESSION_ENDED, json!({}));
    for ended in server.engine.end(&session, change.clone()).await? {
        server.session_cache.forget(&ended);
        server.approval_queue.withdraw_all(ended).await?;
    }
    // The notice carries the session's owner as its user, since a listener gets only their own records.
    server.notices.post_decision(&AuditRecord { user: record.user, team: record.team, ..change });
    let ended =
        server.store.session(session).await?.ok_or_else(|| ApiError::not_found("session"))?;
    Ok(Json(Session::load(&*server.store, ended).await?))
}
