//! A run with stand-in values, on which an adapter is tried and from which a real run is filled in.

use checkrein_gateway::Route;
use checkrein_model::ModelFacts;
use checkrein_runtime::ResolvedRun;
use checkrein_wire::Wire;

/// A run on `route`, with stand-ins for what only a real run has.
pub fn sample_run(route: &Route) -> ResolvedRun {
    ResolvedRun {
        prompt: "PROMPT".into(),
        model: route.model.clone(),
        context_window: route.facts.context_window,
        max_output_tokens: route.facts.max_output_tokens,
        wire: route.wire,
        gateway_url: "http://gateway.invalid".into(),
        home: "/run-home".into(),
        workspace: "/workspace".into(),
    }
}

/// The same on a model that no provider serves, with limits that every pack accepts.
pub fn sample_run_on(wire: Wire) -> ResolvedRun {
    let (context_window, max_output_tokens) = (Some(200_000), Some(8_000));
    let facts = ModelFacts { context_window, max_output_tokens, ..ModelFacts::default() };
    sample_run(&Route::untranslated(String::new(), "model".into(), wire, facts))
}
