//! The `safety.` policies: limits and approval gates on tool calls.

mod ask_on_os_tools;
mod max_tool_calls;

checkrein_sdk::export_policies!(max_tool_calls::MaxToolCalls, ask_on_os_tools::AskOnOsTools);
