//! `/v1/teams`.

use std::collections::HashSet;

use aide::axum::routing::{get_with, post_with};
use axum::Json;
use axum::extract::{Path, State};
use checkrein_api::{self as api, PolicySource, TEAMS, TeamKeys, version_of, with_earlier};
use checkrein_config::TeamDefinition;
use checkrein_model::{check_team_name, folded};
use checkrein_store::{AuditRecord, Role};
use serde_json::json;

use super::team_admins;
use crate::Server;
use crate::accounts::Caller;
use crate::rest::{
    Admin, ApiError, App, Body, IfMatch, List, Name, Paged, Person, Reader, Reply, Routes,
    check_name,
};
use crate::rules::Team;

const MAX_TEAMS: usize = 1000;

pub fn routes() -> Routes {
    Routes::new()
        .api_route(
            TEAMS,
            post_with(add, |op| op.summary("Add a team")).get_with(list, |op| {
                op.summary("List the teams: all for an admin, or else the user's")
            }),
        )
        .api_route(
            &format!("{TEAMS}/{{name}}"),
            get_with(read, |op| op.summary("Read a team"))
                .patch_with(change, |op| {
                    op.summary("Change a team's members, admins, groups or models")
                })
                .delete_with(remove, |op| op.summary("Remove a team, with its policies")),
        )
}

impl Server {
    fn sees_team(&self, caller: &Caller, team: &Team) -> bool {
        caller.reads_all() || self.engine.rules().teams.of(&caller.user).teams.contains(&team.name)
    }

    pub(super) fn manages(&self, caller: &Caller, team: &Team) -> bool {
        caller.role == Role::Admin
            || self.known_viewer(caller).is_some_and(|it| it.manages(Some(&team.name)))
    }

    /// A team that the caller may read. Another is not found, so that names cannot be probed.
    pub(super) async fn readable_team(
        &self,
        caller: &Caller,
        name: &str,
    ) -> Result<Team, ApiError> {
        self.catch_up().await?;
        self.rules
            .team(name)
            .filter(|it| self.sees_team(caller, it))
            .ok_or_else(|| ApiError::not_found("team"))
    }

    /// The team that an edit was given, if the caller may change it.
    pub(super) fn managed<'t>(
        &self,
        caller: &Caller,
        team: &'t mut Option<Team>,
    ) -> Result<&'t mut Team, ApiError> {
        let team = team
            .as_mut()
            .filter(|it| self.sees_team(caller, it))
            .ok_or_else(|| ApiError::not_found("team"))?;
        let refusal = || ApiError::forbidden("only an admin of this team can change it. Ask one.");
        self.manages(caller, team).then_some(team).ok_or_else(refusal)
    }

    fn shown_team(&self, caller: &Caller, team: Team) -> api::Team {
        let rules = self.engine.rules();
        let members = rules.teams.members().filter(|(_, it)| it.teams.contains(&team.name));
        let mut all_members: Vec<_> = members.map(|(name, _)| name.clone()).collect();
        all_members.sort();
        api::Team {
            all_members,
            version: version_of(&team.definition),
            can_manage: self.manages(caller, &team),
            source: if team.configured.is_some() {
                PolicySource::Config
            } else {
                PolicySource::Api
            },
            definition: team.definition.unwrap_or_default(),
            name: team.name,
        }
    }
}

fn record(by: &Caller, action: &str, team: &Team, old: Option<TeamDefinition>) -> AuditRecord {
    let mut data =
        old.map_or_else(|| json!(team.definition), |old| with_earlier(&team.definition, &old));
    data["name"] = json!(team.name);
    AuditRecord {
        team: Some(team.name.clone()),
        ..AuditRecord::change(&by.user, None, action, data)
    }
}

fn refuse_configured(team: &Team) -> Result<(), ApiError> {
    if team.configured.is_some() { Err(ApiError::read_only("team")) } else { Ok(()) }
}

/// Each list that is given takes the old one's place, trimmed and with no name twice.
fn overlaid(mut definition: TeamDefinition, keys: TeamKeys) -> Result<TeamDefinition, ApiError> {
    let TeamDefinition { members, admins, groups, admin_groups, models } = &mut definition;
    for (field, old, new, is_of_users) in [
        ("members", members, keys.members, true),
        ("admins", admins, keys.admins, true),
        ("groups", groups, keys.groups, false),
        ("admin_groups", admin_groups, keys.admin_groups, false),
    ] {
        let (Some(new), mut seen) = (new, HashSet::new()) else { continue };
        *old = new.iter().map(|name| name.trim().to_owned()).collect();
        old.iter().try_for_each(|name| check_name(field, name))?;
        if is_of_users && old.iter().any(|name| name.contains(',')) {
            return Err(ApiError::invalid(
                field,
                "a name holds a comma. Give each user on their own.",
            ));
        }
        old.retain(|name| seen.insert(if is_of_users { folded(name) } else { name.clone() }));
    }
    *models = keys.models.unwrap_or(models.take());
    models.iter().flatten().try_for_each(|model| check_name("models", model))?;
    Ok(definition)
}

async fn list(
    State(server): App,
    Reader(caller): Reader,
    Paged(_, paging): Paged,
) -> Reply<List<api::Team>> {
    server.catch_up().await?;
    let teams = server.rules.teams().into_iter().filter(|team| server.sees_team(&caller, team));
    let List { data, next, .. } = paging.page_of(teams.collect(), |team| team.name.clone())?;
    Ok(Json(List::new(
        data.into_iter().map(|team| server.shown_team(&caller, team)).collect(),
        next,
    )))
}

async fn read(
    State(server): App,
    Reader(caller): Reader,
    Path(Name { name }): Path<Name>,
) -> Reply<api::Team> {
    Ok(Json(server.shown_team(&caller, server.readable_team(&caller, &name).await?)))
}

async fn add(
    State(server): App,
    Admin(admin): Admin,
    Body(keys): Body<TeamKeys>,
) -> Reply<api::Team> {
    let name = keys.name.as_deref().unwrap_or_default().trim().to_owned();
    check_team_name(&name).map_err(|remedy| ApiError::invalid("name", remedy))?;
    let definition = Some(overlaid(TeamDefinition::default(), keys)?);
    let added = server.edit_team(&name, |team| {
        if team.is_some() {
            return Err(
                ApiError::conflict("there is already such a team. Choose another name.").at("name")
            );
        }
        if server.engine.rules().teams.levels.len() >= MAX_TEAMS {
            return Err(ApiError::conflict(format!(
                "a server has at most {MAX_TEAMS} teams. Remove some."
            )));
        }
        let team = team.insert(Team { name: name.clone(), definition, ..Team::default() });
        Ok((team.clone(), record(&admin, "team.added", team, None)))
    });
    Ok(Json(server.shown_team(&admin, added.await?)))
}

async fn change(
    State(server): App,
    Person(caller): Person,
    Path(Name { name }): Path<Name>,
    expected: IfMatch,
    Body(keys): Body<TeamKeys>,
) -> Reply<api::Team> {
    server.managed(&caller, &mut Some(server.readable_team(&caller, &name).await?))?;
    let established = match keys.members.as_deref().filter(|_| caller.role != Role::Admin) {
        Some(members) => team_admins::established(&server, members).await?,
        None => HashSet::new(),
    };
    let changed = server.edit_team(&name, |team| {
        let team = server.managed(&caller, team)?;
        refuse_configured(team)?;
        expected.check(&version_of(&team.definition))?;
        if keys.name.as_ref().is_some_and(|name| *name != team.name) {
            return Err(ApiError::invalid(
                "name",
                "a team keeps its name, since its spend is under that. Leave it out.",
            ));
        }
        let definition = overlaid(team.definition.clone().unwrap_or_default(), keys)?;
        if caller.role != Role::Admin {
            team_admins::check_change(&server, team, &definition, &established)?;
        }
        let old = team.definition.replace(definition);
        Ok((team.clone(), record(&caller, "team.changed", team, old)))
    });
    Ok(Json(server.shown_team(&caller, changed.await?)))
}

async fn remove(
    State(server): App,
    Admin(admin): Admin,
    Path(Name { name }): Path<Name>,
) -> Reply<api::Team> {
    let removed = server.edit_team(&name, |team| {
        let team = team.take().ok_or_else(|| ApiError::not_found("team"))?;
        refuse_configured(&team)?;
        Ok((server.shown_team(&admin, team.clone()), record(&admin, "team.removed", &team, None)))
    });
    removed.await.map(Json)
}

/// Takes a user who has been removed out of a team's lists, unless those are the file's.
pub async fn take_out(
    server: &Server,
    admin: &Caller,
    team: &str,
    user: &str,
) -> Result<(), ApiError> {
    if server.rules.team(team).is_none_or(|team| team.configured.is_some()) {
        return Ok(());
    }
    let taking = server.edit_team(team, |team| {
        let team = server.managed(admin, team)?;
        let old = team.definition.clone();
        for names in team.definition.iter_mut().flat_map(|it| [&mut it.members, &mut it.admins]) {
            names.retain(|name| folded(name) != folded(user));
        }
        Ok(((), record(admin, "team.changed", team, old)))
    });
    taking.await
}
