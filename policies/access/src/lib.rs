//! The `access.`, `approval.` and `risk_score.` policies: which commands, files and hosts an agent may use, and
//! what it may still do after it has met something sensitive.

mod approval;
mod command;
mod file;
mod harm;
mod lists;
mod network;
mod risk;

checkrein_sdk::export_policies!(
    file::Paths,
    file::Changes,
    command::Commands,
    harm::Harm,
    network::Hosts,
    network::UnlistedHosts,
    network::Pushes,
    risk::Taint,
    risk::RiskScore,
    approval::ApprovalMode,
);
