//! Policies that remember what a session has done, and the signs that they look for.

mod credentials;
mod damage;
mod labels;
mod names;
mod outflow;
mod score;
mod taint;

pub use credentials::reads_credentials;
pub use damage::{is_destructive, touches_production};
pub use outflow::Outflow;
pub use score::RiskScore;
pub use taint::Taint;
