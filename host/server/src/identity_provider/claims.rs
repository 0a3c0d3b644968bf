//! From a provider's claims to a user, their groups and their role.

use checkrein_config::Oidc;
use checkrein_store::Role;
use serde_json::{Value, json};

/// Someone whom the provider vouches for.
#[derive(Debug, PartialEq)]
pub struct VerifiedPerson {
    /// The issuer and its id for them, which no other person is ever given.
    pub subject: String,
    pub user: String,
    /// Sorted.
    pub groups: Vec<String>,
}

/// The claim with this name, or else the one that its dots lead to.
fn claim<'a>(claims: &'a Value, name: &str) -> &'a Value {
    claims.get(name).unwrap_or_else(|| name.split('.').fold(claims, |value, key| &value[key]))
}

/// Whether the user's name or groups must be asked for apart.
pub fn are_lacking(claims: &Value, settings: &Oidc) -> bool {
    [&settings.user_claim, &settings.groups_claim].iter().any(|name| claim(claims, name).is_null())
}

impl VerifiedPerson {
    pub(super) fn read(claims: &Value, settings: &Oidc) -> Result<Self, String> {
        let Oidc { user_claim, groups_claim, .. } = settings;
        let user = claim(claims, user_claim).as_str().ok_or_else(|| {
            format!("it gave no `{user_claim}`. An admin can add its scope, or set `server.oidc.user_claim`")
        })?;
        if user_claim == "email"
            && [json!(false), json!("false")].contains(&claims["email_verified"])
        {
            return Err("it has not verified your email address".into());
        }
        let mut groups: Vec<String> = match claim(claims, groups_claim) {
            Value::Array(names) => {
                names.iter().filter_map(|it| Some(it.as_str()?.into())).collect()
            }
            Value::String(name) => vec![name.clone()],
            // Taking this for no groups would free the user of their teams' rules.
            _ if !claims["_claim_names"][groups_claim].is_null() => {
                return Err("it left your groups out, since you have too many. An admin can have it send only those that are assigned to this application".into());
            }
            _ => Vec::new(),
        };
        groups.sort();
        groups.dedup();
        Ok(Self {
            subject: json!([claims["iss"], claims["sub"]]).to_string(),
            user: user.trim().into(),
            groups,
        })
    }

    /// None if they may not sign in.
    pub fn role(&self, settings: &Oidc, is_in_a_team: bool) -> Option<Role> {
        let is_in = |groups: &[String]| groups.iter().any(|group| self.groups.contains(group));
        let is_user = is_in_a_team || settings.allow_everyone || is_in(&settings.user_groups);
        let roles = [
            (Role::Admin, is_in(&settings.admin_groups)),
            (Role::Auditor, is_in(&settings.auditor_groups)),
            (Role::User, is_user),
        ];
        roles.into_iter().find_map(|(role, holds)| holds.then_some(role))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(more: Value) -> Oidc {
        let mut all =
            json!({"issuer": "https://id.example", "client_id": "c", "admin_groups": ["it"]});
        more.as_object().unwrap().iter().for_each(|(key, value)| all[key] = value.clone());
        serde_json::from_value(all).unwrap()
    }

    #[test]
    fn groups_are_read_as_providers_give_them() {
        for (name, claims) in [
            ("groups", json!({"groups": ["it", "it"]})),
            ("groups", json!({"groups": "it"})),
            ("realm_access.roles", json!({"realm_access": {"roles": ["it"]}})),
            ("https://a.example/groups", json!({"https://a.example/groups": ["it"]})),
        ] {
            let (settings, mut claims) = (settings(json!({"groups_claim": name})), claims);
            claims["email"] = json!(" ann@example.com");
            let found = VerifiedPerson::read(&claims, &settings).unwrap();
            assert_eq!(
                (found.role(&settings, false), found.user.as_str()),
                (Some(Role::Admin), "ann@example.com")
            );
        }
    }

    #[test]
    fn someone_whose_name_or_groups_are_in_doubt_is_refused() {
        for (claims, words) in [
            (json!({}), "gave no `email`"),
            (json!({"email": "a@example.com", "email_verified": false}), "not verified"),
            (json!({"email": "a@example.com", "_claim_names": {"groups": "src1"}}), "too many"),
        ] {
            assert!(
                VerifiedPerson::read(&claims, &settings(json!({}))).unwrap_err().contains(words),
                "{claims}"
            );
        }
    }

    #[test]
    fn a_stranger_has_no_role_unless_everyone_is_allowed() {
        let stranger =
            VerifiedPerson::read(&json!({"email": "a@example.com"}), &settings(json!({}))).unwrap();
        assert_eq!(stranger.role(&settings(json!({})), false), None);
        assert_eq!(
            stranger.role(&settings(json!({"allow_everyone": true})), false),
            Some(Role::User)
        );
    }
}
