//! The `pii.` policies: keeping personal data and secrets from the model's provider.

mod mask;
mod pattern;

checkrein_sdk::export_policies!(mask::Mask);
