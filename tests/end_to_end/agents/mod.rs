//! Real agent CLIs, their packs and their settings.

mod adapters;
mod native_llm;
mod ordinary_project;
mod pack_tools;
mod planted;
mod real_clis;
mod recognised;
mod settings;
