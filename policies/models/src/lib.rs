//! The `context.`, `prompt.` and `routing.` policies. Most put a question to a model,
//! through `classifier`.

mod auto_title;
mod bounds;
mod by_complexity;
mod classifier;
mod complexity;
mod deny_trivial;
mod detect_task_switch;
mod detect_thrashing;
mod escalation;
mod intent_authorization;
mod phrases;
mod prompt_policy;
mod small_request;
mod tool_failure;
mod user_turn;

checkrein_sdk::export_policies!(
    auto_title::AutoTitle,
    detect_thrashing::DetectThrashing,
    detect_task_switch::DetectTaskSwitch,
    prompt_policy::PromptPolicy,
    by_complexity::ByComplexity,
    deny_trivial::DenyTrivial,
    intent_authorization::IntentAuthorization,
);
