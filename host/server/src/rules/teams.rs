//! Teams: those of the file and those that were added over REST, as one set that is part of the rules.

use std::collections::{BTreeMap, HashMap};

use checkrein_config::{MODELS_POLICY, Mistakes, PolicyEntries, TeamDefinition};
use checkrein_engine::{Registry, Teams};
use checkrein_model::{Level, Timestamp, folded};
use checkrein_setup::RuleSpec;
use checkrein_store::{AuditRecord, PolicyRecord, StoreError};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{LiveRules, RulesError, Settings};
use crate::Server;
use crate::accounts::ADMIN;
use crate::rest::ApiError;

/// How the names of the store's settings begin, for a team and for a user's groups. A folded name follows.
const TEAM: &str = "team:";
const GROUPS: &str = "groups:";

/// One team.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Team {
    pub name: String,
    /// The store has none for a team of the file's, whose added policies then wait in case it leaves and comes back.
    pub definition: Option<TeamDefinition>,
    /// The policies that were added over REST.
    pub records: Vec<PolicyRecord>,
    /// Its policies in the file, if it is declared there.
    #[serde(skip)]
    pub configured: Option<PolicyEntries>,
}

impl Team {
    /// The policy that `models` is short for, unless the file has that.
    pub fn models_policy(&self) -> Option<PolicyRecord> {
        let entry =
            self.definition.as_ref().filter(|_| self.configured.is_none())?.models_entry()?;
        let record = PolicyRecord::new(MODELS_POLICY, entry, ADMIN);
        Some(PolicyRecord {
            id: "models".into(),
            locked: true,
            at: Timestamp::UNIX_EPOCH,
            ..record
        })
    }
}

impl Settings {
    /// Each value whose name has this start, by the rest of its name.
    fn under<T: DeserializeOwned>(&self, start: &str) -> Result<BTreeMap<String, T>, StoreError> {
        let own =
            self.0.iter().filter_map(|(name, value)| Some((name.strip_prefix(start)?, value)));
        let unreadable =
            |name| StoreError::Database(format!("its setting `{start}{name}` cannot be read"));
        own.map(|(name, value)| {
            Ok((name.into(), T::deserialize(value).map_err(|_| unreadable(name))?))
        })
        .collect()
    }

    /// Every team, by folded name. The file's definition wins over a stored one.
    pub fn teams(&self, file: &RuleSpec) -> Result<BTreeMap<String, Team>, StoreError> {
        let mut teams: BTreeMap<_, Team> = self.under(TEAM)?;
        for (name, settings) in &file.teams {
            let team = teams.entry(folded(name)).or_default();
            (team.name, team.definition) = (name.clone(), Some(settings.definition()));
            team.configured = Some(settings.policies.clone());
        }
        teams.retain(|_, team| team.definition.is_some());
        Ok(teams)
    }

    /// The policies that were added to any team.
    pub fn team_records(&self) -> Result<Vec<PolicyRecord>, StoreError> {
        Ok(self.under::<Team>(TEAM)?.into_values().flat_map(|team| team.records).collect())
    }

    pub async fn attach_teams(
        &self,
        teams: &BTreeMap<String, Team>,
        registry: &Registry,
    ) -> Result<Teams, RulesError> {
        let mut in_group = HashMap::<String, Vec<String>>::new();
        for (user, groups) in self.under::<Vec<String>>(GROUPS)? {
            groups
                .into_iter()
                .for_each(|group| in_group.entry(group).or_default().push(user.clone()));
        }
        let (mut attached, mut mistakes) = (Teams::default(), Mistakes::default());
        for team in teams.values() {
            let TeamDefinition { members, admins, groups, admin_groups, .. } =
                team.definition.clone().unwrap_or_default();
            for (users, groups, is_admin) in
                [(members, groups, false), (admins, admin_groups, true)]
            {
                let through_groups =
                    groups.iter().filter_map(|group| in_group.get(group)).flatten();
                users
                    .iter()
                    .chain(through_groups)
                    .for_each(|user| attached.join(user, &team.name, is_admin));
            }
            let entries = team.configured.clone().unwrap_or_default();
            let configured = registry.attach_all(Level::Team, &entries, &mut mistakes).await;
            // The added policies come last, so that no ALLOW of theirs skips one of the file's.
            let records = Vec::from_iter(
                team.models_policy().into_iter().chain(team.records.iter().cloned()),
            );
            let added =
                registry.attach_records(Level::Team, &records).await.map_err(RulesError::Added)?;
            attached.levels.insert(team.name.clone(), configured.followed_by(&added));
        }
        mistakes.check()?;
        Ok(attached)
    }
}

impl LiveRules {
    /// Every team, in the order of their names.
    pub fn teams(&self) -> Vec<Team> {
        self.base().teams.values().cloned().collect()
    }

    /// One team, however its name is spelt.
    pub fn team(&self, name: &str) -> Option<Team> {
        self.base().teams.get(&folded(name)).cloned()
    }
}

impl Server {
    /// Adds, changes or removes a team. `edit` runs once the rules in force are the store's, and also returns its
    /// result and the record of the change.
    pub(crate) async fn edit_team<T>(
        &self,
        name: &str,
        edit: impl FnOnce(&mut Option<Team>) -> Result<(T, AuditRecord), ApiError>,
    ) -> Result<T, ApiError> {
        let editing = self.editing().await?;
        let mut team = self.rules.team(name);
        let (result, change) = edit(&mut team)?;
        let stored = team.map(|it| {
            json!(Team { definition: it.definition.filter(|_| it.configured.is_none()), ..it })
        });
        let changed =
            self.change_setting(&editing, format!("{TEAM}{}", folded(name)), stored, change).await;
        changed.map(|()| result).map_err(|error| match error {
            RulesError::Added(error) => error.into(),
            other => other.into(),
        })
    }

    /// Keeps a user's groups at the identity provider, which hold until the next call.
    pub(crate) async fn set_groups(
        &self,
        user: &str,
        groups: &[String],
        by: &str,
    ) -> Result<(), ApiError> {
        let (key, value) =
            (format!("{GROUPS}{}", folded(user)), (!groups.is_empty()).then(|| json!(groups)));
        loop {
            let editing = self.editing().await?;
            if self.rules.base().settings.0.get(&key) == value.as_ref() {
                return Ok(());
            }
            let change = AuditRecord::change(
                by,
                None,
                "user.groups_changed",
                json!({"user": user, "groups": groups}),
            );
            match self.change_setting(&editing, key.clone(), value.clone(), change).await {
                Err(RulesError::Store(StoreError::Overtaken)) => {}
                changed => return Ok(changed?),
            }
        }
    }
}
