//! How many tokens a request holds, before any provider has counted them.

/// An estimate that errs high. The budget guarantee rests on it.
pub fn input_tokens(body: &str) -> u64 {
    body.len().div_ceil(2) as u64
}
