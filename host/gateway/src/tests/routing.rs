//! The builtins that change a request's model, as the provider sees them.

use checkrein_model::Money;

use super::harness::*;

/// `small` costs a fifth of `m`, which costs $0.001 for the harness's usual reply.
async fn fixture(case: Case, policies: &[&str]) -> TestGateway {
    let models = [
        "m: {cost_input_per_mtok: 5, cost_output_per_mtok: 25}",
        "small: {cost_input_per_mtok: 1, cost_output_per_mtok: 5, context_window: 9000}",
        "medium: {cost_input_per_mtok: 3, cost_output_per_mtok: 15}",
    ];
    TestGateway::with_models(case, "", &models, &format!("policies: {{{}}}", policies.join(", ")))
        .await
}

const ROUTER: &str =
    "router: {handler: routing.by_complexity, factory_params: {simple_model: small}}";
const BUDGET: &str = "budget: {handler: cost.cost_budget, factory_params: {max_cost_usd: 0.0001, downgrade_to: small}}";

#[tokio::test]
async fn a_simple_turn_stays_on_the_small_model_until_it_outgrows_it() {
    for case in CASES {
        let fixture = fixture(case, &[ROUTER]).await;
        let model =
            async |turns: &[Turn<'_>]| fixture.pass(case.request(turns)).await["model"].take();
        let (simple, calls, long) = (User("List the files"), [shell("a", "ls")], "1".repeat(9000));
        let called = Assistant("", &calls);
        assert_eq!(model(&[simple]).await, "small");
        assert_eq!(fixture.spent().await.saved, Money::from_usd(0.0008));
        assert_eq!(model(&[simple, called, Results(&[("a", "Debug the design")])]).await, "small");
        assert_eq!(model(&[simple, called, Results(&[("a", &long)])]).await, "m");
        assert_eq!(model(&[simple, Assistant("ok", &[]), User("Refactor them")]).await, "m");
    }
}

#[tokio::test]
async fn a_budget_moves_requests_before_and_after_its_cap_whatever_a_router_chooses() {
    let router = ROUTER.replace("small", "medium");
    for case in CASES {
        for policies in [&[BUDGET][..], &[BUDGET, &router], &[&router, BUDGET], &[BUDGET, ROUTER]] {
            let fixture = fixture(case, policies).await;
            // The first does not fit the cap, and passes it.
            for _ in 0..2 {
                assert_eq!(fixture.pass(case.greeting()).await["model"], "small", "{policies:?}");
            }
            assert_eq!(fixture.spent().await.cost, Money::from_usd(0.0004));
        }
    }
}
