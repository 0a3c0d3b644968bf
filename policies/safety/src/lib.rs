//! The `safety.` policies: limits, approval gates and filters that suit any agent. The fixed
//! verdict, `function.make_fixed_action_callable`, lives here too.

mod ask_on_add_policy;
mod ask_on_os_tools;
mod ask_on_scheduled_task;
mod ask_on_unknown_tools;
mod block_skills;
mod detect_loop;
mod enforce_sandbox;
mod fixed_action;
mod max_tool_calls;
mod pii;
mod pin_tools;
mod rate_limit;
mod tool_name;

checkrein_sdk::export_policies!(
    max_tool_calls::MaxToolCalls,
    rate_limit::RateLimit,
    detect_loop::DetectLoop,
    ask_on_os_tools::AskOnOsTools,
    ask_on_add_policy::AskOnAddPolicy,
    ask_on_scheduled_task::AskOnScheduledTask,
    ask_on_unknown_tools::AskOnUnknownTools,
    pin_tools::PinTools,
    block_skills::BlockSkills,
    enforce_sandbox::EnforceSandbox,
    pii::DenyPii,
    fixed_action::FixedAction,
);
