//! From an entry to a policy that is ready to run.

use std::collections::BTreeMap;
use std::sync::Arc;

use checkrein_config::schema::Problem;
use checkrein_config::{DEFAULTS, Grants, LlmGrant, Mistakes, PolicyEntries, PolicyEntry};
use checkrein_model::Level;
use checkrein_store::PolicyRecord;

use crate::change::{MAX_POLICIES, sentences};
use crate::{ChangeError, Policies, Policy, Registry};

impl Registry {
    /// Attaches one level of a file, noting the mistakes in each entry. The result leaves those
    /// entries out, so it must not be used if there were any.
    pub async fn attach_all(
        &self,
        level: Level,
        entries: &PolicyEntries,
        mistakes: &mut Mistakes,
    ) -> Policies {
        let mut policies = Vec::new();
        for (name, entry, place) in entries.placed() {
            match self.attach(level, name, entry).await {
                Ok(policy) => policies.push(policy),
                Err(problems) => {
                    mistakes.extend(problems.iter().map(|problem| place.problem(problem)))
                }
            }
        }
        policies.into_iter().collect()
    }

    /// Attaches one entry. Its parameters pass the schema and then the policy's own check now, so
    /// that they cannot fail at first use.
    pub async fn attach(
        &self,
        level: Level,
        name: &str,
        entry: &PolicyEntry,
    ) -> Result<Policy, Vec<Problem>> {
        self.attach_by(level != Level::Session, level, name, entry).await
    }

    /// The same. Only an entry that `may_reach_out` can have grants, or choose its limits and what its failure means.
    async fn attach_by(
        &self,
        may_reach_out: bool,
        level: Level,
        name: &str,
        entry: &PolicyEntry,
    ) -> Result<Policy, Vec<Problem>> {
        let problem = |keys: &[&str], message: &str| {
            Problem::new(keys, format!("policy `{name}`: {message}"))
        };
        let refusal = |keys: &[&str], message: &str| vec![problem(keys, message)];
        let within = |keys: &[&str], inner: &Problem| {
            let path: Vec<&str> =
                keys.iter().copied().chain(inner.path.iter().map(String::as_str)).collect();
            problem(&path, &inner.message)
        };

        let handler = entry.handler.as_ref().map_err(|inner| vec![within(&[], inner)])?;
        let mut grants = entry.grants.clone().unwrap_or_default();
        let usual = [&DEFAULTS.handlers, &self.handler_defaults]
            .into_iter()
            .filter_map(|it| it.get(&handler.name));
        grants.endpoints =
            usual.flat_map(|it| it.endpoints.clone()).chain(grants.endpoints).collect();
        let (module, index) = self
            .resolve(&handler.name)
            .await
            .map_err(|message| refusal(&handler.name_keys, &message))?;
        let description = &module.descriptions()[index];

        let mut problems: Vec<Problem> = description
            .schema
            .problems(&handler.params)
            .iter()
            .map(|inner| within(&handler.params_keys, inner))
            .collect();
        for (key, property) in
            description.schema.source()["properties"].as_object().into_iter().flatten()
        {
            let model = handler.params[key].as_str().filter(|_| property["format"] == "model");
            let refused = model.and_then(|model| self.check_model(model).err());
            problems.extend(
                refused.map(|why| within(&handler.params_keys, &Problem::new(&[key], why))),
            );
        }
        let granted = grants.model().and_then(|model| self.check_model(model).err());
        problems.extend(granted.map(|why| problem(&["grants", "llm", "model"], &why)));
        problems.extend(grants.problems().map(|inner| within(&["grants"], &inner)));
        if !may_reach_out {
            grants = Grants::default();
            let admins = [
                ("grants", entry.grants.is_some()),
                ("limits", entry.limits.is_some()),
                ("on_error", entry.on_error.is_some()),
            ];
            for (key, _) in admins.into_iter().filter(|(_, given)| *given) {
                problems
                    .push(problem(&[key], &format!("only an admin can set `{key}`. Remove it.")));
            }
        } else if handler.implies_llm && description.needs.iter().any(|need| need == "llm") {
            grants.llm = LlmGrant::Granted(true);
        }
        let mut endpoints = BTreeMap::new();
        for (key, endpoint) in &grants.endpoints {
            match endpoint.as_ref().map(|it| it.locate(|name| std::env::var(name).ok())) {
                Some(Ok(Some(grant))) => _ = endpoints.insert(key.clone(), grant),
                Some(Err(cause)) => problems.push(problem(&["grants", "endpoints", key], &cause)),
                Some(Ok(None)) | None => {}
            }
        }
        for need in description.needs.iter().filter(|need| !grants.includes(need)) {
            let remedy = match need.as_str() {
                _ if !may_reach_out => "Only an admin can attach it.",
                "llm" => "Add `grants: {llm: true}`.",
                "http" => "List its servers under `grants.http`.",
                _ => "This release has no such grant.",
            };
            problems.push(problem(
                &handler.name_keys,
                &format!("it needs the grant `{need}`. {remedy}"),
            ));
        }
        if !problems.is_empty() {
            return Err(problems);
        }

        let mut policy = Policy::new(name, level, entry, handler, Arc::clone(&module), index);
        (policy.grants, policy.endpoints) = (grants, endpoints);
        match self.user_threads.run_if_slow(policy.instantiate()).await {
            Ok(_) => Ok(policy),
            Err(failure) => Err(refusal(&handler.params_keys, &format!("{failure}."))),
        }
    }

    /// The same registry, in which each of these stored policies whose settings no longer pass their
    /// checks denies everything. A server that refused to start would give its admin no way to mend one.
    pub async fn with_invalid_policies_denying(mut self, records: Vec<PolicyRecord>) -> Self {
        let mut invalid_policies = Vec::new();
        for record in records {
            let attached = self.attach_records(Level::Server, std::slice::from_ref(&record)).await;
            let Err(ChangeError::Invalid { problems, .. }) = attached else { continue };
            let is_of_settings = |it: &Problem| {
                it.path.first().is_some_and(|key| key == "factory_params" || key == "grants")
            };
            if problems.iter().all(is_of_settings) {
                let problem =
                    format!("An admin must mend or delete the stored {}", sentences(problems));
                tracing::error!("{problem}");
                invalid_policies.push((record, problem));
            }
        }
        self.invalid_policies = invalid_policies.into();
        self
    }

    /// A record's own entry, or one that denies in its place.
    fn entry_of(&self, record: &PolicyRecord) -> Result<PolicyEntry, Vec<Problem>> {
        let invalid_policies = self
            .invalid_policies
            .iter()
            .find(|(it, _)| it.id == record.id && it.entry == record.entry);
        let Some((_, problem)) = invalid_policies else { return PolicyEntry::read(&record.entry) };
        let mut entry = DEFAULTS.denying_entry(problem);
        if let Some(mode) = record.entry.get("mode") {
            entry["mode"] = mode.clone();
        }
        PolicyEntry::read(&entry)
    }

    /// Checks every record, and attaches those that are enabled.
    pub async fn attach_records(
        &self,
        level: Level,
        records: &[PolicyRecord],
    ) -> Result<Policies, ChangeError> {
        if records.len() > MAX_POLICIES {
            return Err(ChangeError::TooMany);
        }
        let mut policies = Vec::new();
        for (index, record) in records.iter().enumerate() {
            if records[..index].iter().any(|earlier| earlier.name == record.name) {
                return Err(ChangeError::Duplicate(record.name.clone()));
            }
            let invalid =
                |problems| ChangeError::Invalid { index, name: record.name.clone(), problems };
            let entry = self.entry_of(record).map_err(invalid)?;
            let is_users = matches!(level, Level::Session | Level::Team) && !record.locked;
            let attached =
                self.attach_by(level != Level::Session && !is_users, level, &record.name, &entry);
            let mut policy = attached.await.map_err(invalid)?;
            // A user could otherwise fill anyone's list of questions.
            if level == Level::Session && is_users && entry.approvers.is_some() {
                let remedy = "only an admin can name a session policy's `approvers`. Remove them.";
                return Err(invalid(vec![Problem::new(&["approvers"], remedy)]));
            }
            // Maskers run ahead of the chain, so one could hide a command from a higher level.
            if is_users && policy.description().masks {
                let remedy = "only an admin can add a policy that masks, since it changes what the other policies see. Ask one to add it.";
                return Err(invalid(vec![Problem::new(&["handler"], remedy)]));
            }
            (policy.id, policy.locked) = (Some(record.id.clone()), record.locked);
            policy.source = policy.source.of_record(&record.id);
            policies.extend(record.enabled.then_some(policy));
        }
        Ok(policies.into_iter().collect())
    }

    /// Refuses a `PROVIDER/MODEL` whose provider is unknown. Otherwise a misspelt provider would be
    /// read as part of the model's name, and fail only when the model is called.
    fn check_model(&self, model: &str) -> Result<(), String> {
        match self.providers.as_ref().zip(model.split_once('/')) {
            Some((ids, (id, _))) if !ids.iter().any(|known| known == id) => Err(format!(
                "`{model}` names the provider `{id}`, and the providers are {}. Write PROVIDER/MODEL with one of them.",
                ids.join(", ")
            )),
            _ => Ok(()),
        }
    }
}
