use checkrein_sdk::prelude::*;

use crate::gate::stop;

/// Stops the run at the first model call after its tokens are used up.
///
/// It counts every call of the session and its descendants since the user's prompt. The call that
/// crosses a limit is completed, so use `cost.cost_budget` for a cap that must not be passed.
///
/// ```yaml
/// max_total_tokens: 300000
/// max_completion_tokens: 20000
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TokenBudget {
    /// The limit on input and output together. Null lifts it.
    #[schemars(range(min = 1))]
    max_total_tokens: Option<u64>,
    /// The limit on input.
    #[schemars(range(min = 1))]
    max_prompt_tokens: Option<u64>,
    /// The limit on output.
    #[schemars(range(min = 1))]
    max_completion_tokens: Option<u64>,
    /// Whether input that the provider read from its cache counts.
    count_cache_reads: bool,
}

impl Default for TokenBudget {
    fn default() -> Self {
        Self {
            max_total_tokens: Some(120_000),
            max_prompt_tokens: None,
            max_completion_tokens: None,
            count_cache_reads: true,
        }
    }
}

/// The fresh input, the cached input and the output, as they stood at the user's prompt.
const BEFORE: State<[u64; 3]> = State::new(Scope::Session, "before");

impl Policy for TokenBudget {
    const NAME: &str = "loop.token_budget";
    const PHASES: &[Phase] = &[Phase::Request, Phase::LlmRequest];
    const REUSABLE: bool = true;
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn check(&self) -> Result<()> {
        let any = self.max_total_tokens.or(self.max_prompt_tokens).or(self.max_completion_tokens);
        Ok(any.map(drop).ok_or("it has no limit. Set one of the three")?)
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        if event.phase() == Phase::Request {
            if event.is_user_prompt() {
                BEFORE.set(&used())?;
            }
            return Ok(Verdict::Abstain);
        }
        let (now, before) = (used(), BEFORE.get()?);
        let [fresh, cached, output] = [0, 1, 2].map(|at| now[at].saturating_sub(before[at]));
        let input = fresh.saturating_add(if self.count_cache_reads { cached } else { 0 });
        for (what, used, limit) in [
            ("tokens", input.saturating_add(output), self.max_total_tokens),
            ("input tokens", input, self.max_prompt_tokens),
            ("output tokens", output, self.max_completion_tokens),
        ] {
            if let Some(limit) = limit.filter(|limit| used >= *limit) {
                return stop(format!("The budget of {limit} {what} is used up ({used} used)."));
            }
        }
        Ok(Verdict::Abstain)
    }
}

fn used() -> [u64; 3] {
    let usage = context::spent(Account::Subtree);
    let fresh = usage.input_tokens.saturating_add(usage.cache_write_tokens);
    [fresh, usage.cache_read_tokens, usage.output_tokens]
}
