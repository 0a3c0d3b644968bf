//! The interfaces through which a policy stores, acts and calls out.

pub mod state {
    use super::super::with;
    use crate::Scope;

    pub fn get(scope: Scope, key: &str) -> Option<Vec<u8>> {
        with(|it| it.world.state.get(&it.world.place(scope, key)).cloned())
    }

    pub fn set(scope: Scope, key: &str, value: &[u8]) {
        with(|it| _ = it.world.state.insert(it.world.place(scope, key), value.into()));
    }

    pub fn delete(scope: Scope, key: &str) {
        with(|it| _ = it.world.state.remove(&it.world.place(scope, key)));
    }
}

pub mod effects {
    use super::super::with;
    use crate::Account;

    pub fn set_label(key: &str, value: &str) {
        with(|it| it.effects.labels.push((key.into(), value.into())));
    }

    pub fn replace_text(find: &str, replacement: &str) {
        with(|it| it.effects.replacements.push((find.into(), replacement.into())));
    }

    pub fn mask(original: &str, kind: &str) {
        with(|it| it.effects.masked.push((original.into(), kind.into())));
    }

    pub fn set_arguments(arguments: &str) {
        with(|it| {
            it.effects.arguments =
                Some(serde_json::from_str(arguments).expect("arguments are JSON"))
        });
    }

    pub fn set_model(model: &str) {
        with(|it| it.effects.model = Some(model.into()));
    }

    pub fn cap_spend(account: Account, limit: u64, otherwise: Option<&str>) {
        with(|it| it.effects.caps.push((account, limit, otherwise.map(Into::into))));
    }

    pub fn remind(text: &str) {
        with(|it| it.effects.reminders.push(text.into()));
    }

    pub fn another_turn(prompt: &str) {
        with(|it| it.effects.another_turn = Some(prompt.into()));
    }

    pub fn approval_scope(words: &str) {
        with(|it| it.effects.approval_scope = Some(words.into()));
    }

    pub fn refuse_file(path: &str) {
        with(|it| it.effects.refused_files.push(path.into()));
    }

    pub fn permit() {
        with(|it| it.effects.permit = true);
    }

    pub fn gauge(name: &str, value: f64, limit: Option<f64>) {
        with(|it| it.effects.gauges.push((name.into(), value, limit)));
    }

    pub fn stop(reason: &str) {
        with(|it| it.effects.stop = Some(reason.into()));
    }
}

pub mod llm {
    use super::super::with;

    pub fn complete(_system: &str, user: &str, _schema: Option<&str>) -> Result<String, String> {
        with(|it| {
            it.effects.requests.push(user.into());
            it.world.llm.pop_front().ok_or("no canned reply is left".into())
        })
    }
}

pub mod http {
    use super::super::with;
    pub use crate::bindings::checkrein::plugin::http::Response;

    pub fn send(
        method: &str,
        url: &str,
        _headers: &[(String, String)],
        body: &str,
    ) -> Result<Response, String> {
        with(|it| {
            it.effects.requests.push(format!("{method} {url} {body}").trim_end().into());
            let (status, body) = it.world.http.pop_front().ok_or("no canned reply is left")?;
            Ok(Response { status, headers: Vec::new(), body })
        })
    }

    pub fn has_endpoint(name: &str) -> bool {
        with(|it| it.world.endpoints.iter().any(|known| known == name))
    }

    pub fn post(
        endpoint: &str,
        path: &str,
        body: &str,
        _timeout_ms: u32,
    ) -> Result<Response, String> {
        send("POST", &format!("{endpoint}{path}"), &[], body)
    }
}

pub mod log {
    pub fn debug(message: &str) {
        eprintln!("{message}");
    }

    pub fn panicked(message: &str) {
        debug(message);
    }
}
