//! The keys of a pack that only the host reads. They are removed before an adapter sees the pack.

use std::path::PathBuf;

use axum::http::HeaderName;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::launch::is_plain;
use super::login::SavedLogin;
use super::personal::UserSettingsFolder;
use super::settings_file::lay_over;

#[derive(Clone, Default)]
pub struct HostKeys {
    /// The request header in which it names its session, if that is not a usual one.
    pub session_header: Option<String>,
    /// The whole pack as it is when a person uses the program's own interface.
    pub interactive: Option<String>,
    /// The folders of its home that hold its conversations.
    pub conversations: Vec<PathBuf>,
    /// What it gets of the user's own settings, when a person uses it.
    pub personal: Vec<UserSettingsFolder>,
    /// The hosts that the program calls by itself and can do without.
    pub own_hosts: Vec<String>,
    /// The providers with which it searches from inside the sandbox, its usual one first.
    pub search_providers: Vec<String>,
    /// Where it saves the user's login to its vendor.
    pub login: Option<SavedLogin>,
}

impl HostKeys {
    pub fn take_from(pack: &mut Value) -> Result<Self, String> {
        let session_header =
            pack.as_object_mut().and_then(|keys| keys.shift_remove("session_header")).map(|it| {
                let name = it.as_str().and_then(|name| HeaderName::try_from(name).ok());
                name.map(|name| name.to_string())
                    .ok_or("`session_header` must be the name of a header")
            });
        let keys = Self {
            session_header: session_header.transpose()?,
            conversations: take(pack, "conversations")?.unwrap_or_default(),
            personal: take(pack, "personal")?.unwrap_or_default(),
            own_hosts: take(pack, "own_hosts")?.unwrap_or_default(),
            search_providers: take(pack, "search_providers")?.unwrap_or_default(),
            login: take(pack, "login")?,
            interactive: take(pack, "interactive")?.map(|changes| {
                let mut interactive = pack.clone();
                lay_over(&mut interactive, Value::Object(changes));
                interactive.to_string()
            }),
        };
        match keys.conversations.iter().find(|path| !is_plain(path)) {
            Some(path) => Err(format!(
                "{path:?} of `conversations` is not a relative path inside the run's home"
            )),
            None => Ok(keys),
        }
    }

    /// The same for a pack that does not come with Checkrein. It gets no login, and can read only the folders that
    /// have one of these `names`.
    pub fn of_third_party(self, names: [&str; 2]) -> Result<Self, String> {
        self.personal.iter().try_for_each(|personal| personal.check(names))?;
        Ok(Self { login: None, ..self })
    }
}

fn take<T: DeserializeOwned>(pack: &mut Value, key: &str) -> Result<Option<T>, String> {
    let value = pack.as_object_mut().and_then(|keys| keys.shift_remove(key));
    value
        .map(serde_json::from_value)
        .transpose()
        .map_err(|error| format!("`{key}` is not valid: {error}"))
}
