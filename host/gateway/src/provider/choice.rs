//! Choosing the model for a run.

use checkrein_wire::Wire;

use super::{Entry, Providers, Route, RouteError};

impl Providers {
    /// Like [`Self::select`], but also refuses a provider whose key is missing.
    pub fn choose(
        &self,
        asked: Option<&str>,
        agent: &str,
        wires: &[Wire],
    ) -> Result<Route, String> {
        let route = self.select(asked, agent, wires)?;
        self.check_key(&route).map(|()| route)
    }

    /// The model that was asked for, or else the default one, or else the usual one of the first
    /// provider that speaks the agent's wires. Refuses now whatever would fail at the first request.
    pub fn select(
        &self,
        asked: Option<&str>,
        agent: &str,
        wires: &[Wire],
    ) -> Result<Route, String> {
        let provider = self.provider_for(None, "", wires);
        let Entry { id, kind, .. } = provider.ok_or(RouteError::NoProvider.to_string())?;
        let named = asked.or(self.default_model.as_deref()).map(String::from);
        let model =
            named.or_else(|| Some(format!("{id}/{}", kind.usual_model()?))).ok_or_else(|| {
                format!("no model is named. Give --model {id}/MODEL, or set `llm.default_model`.")
            })?;
        let route = self.route(&model, wires).map_err(|error| {
            let wires: Vec<String> = wires.iter().map(ToString::to_string).collect();
            format!("{agent} speaks {}, so it cannot use {model}: {error}", wires.join(" and "))
        })?;
        // Some agents expand `{env:...}` and `{file:...}` wherever their settings hold them.
        if route.model.is_empty()
            || route.model.contains(|c: char| c.is_control() || c == '{' || c == '}')
        {
            return Err(format!(
                "{model:?} cannot name a model. Give PROVIDER/MODEL, with no braces or control characters."
            ));
        }
        Ok(route)
    }
}
