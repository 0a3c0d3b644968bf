//! `review.tiered`: models settle what lies beyond the sandbox, so that a person seldom has to.

mod boundary;
mod brief;
mod jev;
mod llm;
mod opinion;
mod tiered;

checkrein_sdk::export_policies!(tiered::Tiered);
