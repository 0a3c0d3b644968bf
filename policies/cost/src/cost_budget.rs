use checkrein_sdk::prelude::*;

/// Limits what a session and its sub-agents spend on models: asks at each threshold, and denies
/// at the cap.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CostBudget {
    /// The cap, in US dollars.
    max_cost_usd: Option<Usd>,
    /// Amounts below the cap at which a person must approve going on.
    ask_thresholds_usd: Option<Vec<Usd>>,
    /// If given, the cap stops only models whose name contains one of these, in any letter case.
    expensive_models: Option<Vec<String>>,
}

/// What a person has agreed to.
#[derive(Default, Deserialize, Serialize)]
struct Approved {
    threshold: u64,
    unpriced: bool,
}

const APPROVED: State<Approved> = State::new(Scope::Tree, "approved");

impl Policy for CostBudget {
    const NAME: &str = "cost.cost_budget";
    const PHASES: &[Phase] = &[Phase::Request, Phase::ToolCall, Phase::LlmRequest];
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn check(&self) -> Result<()> {
        match (self.max_cost_usd, self.thresholds().max()) {
            (None, None) => Err("give max_cost_usd, ask_thresholds_usd or both".into()),
            (Some(cap), Some(highest)) if highest >= cap => Err(format!(
                "ask_thresholds_usd holds {highest}, but each must be below max_cost_usd ({cap})"
            )
            .into()),
            _ if self.expensive().iter().any(String::is_empty) => {
                Err("expensive_models holds an empty name; remove it".into())
            }
            _ => Ok(()),
        }
    }

    fn evaluate(&self, _: &Event) -> Result<Verdict> {
        let usage = context::spent(Account::Tree);
        let spent = Usd(usage.cost);
        if let Some(cap) = self.max_cost_usd.filter(|cap| spent >= *cap) {
            return Ok(self.over_cap(spent, cap));
        }

        let mut approved = APPROVED.get()?;
        let mut questions = Vec::new();
        if usage.unpriced_tokens > 0 && !approved.unpriced {
            approved.unpriced = true;
            questions.push(
                "A model with no known price was used, so the budget cannot count it. \
                 Set its price under llm.model_catalog.overrides."
                    .to_owned(),
            );
        }
        let reached = self.thresholds().filter(|threshold| *threshold <= spent).max();
        if let Some(threshold) = reached.filter(|threshold| threshold.0 > approved.threshold) {
            approved.threshold = threshold.0;
            questions.push(format!("This session has spent {threshold} or more."));
        }
        if questions.is_empty() {
            return Ok(Verdict::Abstain);
        }
        APPROVED.set(&approved)?;
        Ok(Verdict::ask(format!("{} Going on needs approval.", questions.join(" "))))
    }
}

impl CostBudget {
    fn thresholds(&self) -> impl Iterator<Item = Usd> {
        self.ask_thresholds_usd.iter().flatten().copied()
    }

    fn expensive(&self) -> &[String] {
        self.expensive_models.as_deref().unwrap_or_default()
    }

    fn over_cap(&self, spent: Usd, cap: Usd) -> Verdict {
        let refusal = format!("The session's budget of {cap} is used up ({spent} spent).");
        if self.expensive().is_empty() {
            return Verdict::deny(format!("{refusal} Stop here, or raise max_cost_usd."));
        }
        let is_expensive = context::model().is_none_or(|model| {
            let model = model.to_lowercase();
            self.expensive().iter().any(|name| model.contains(&name.to_lowercase()))
        });
        if is_expensive {
            return Verdict::deny(format!("{refusal} Switch to a cheaper model to go on."));
        }
        Verdict::Abstain
    }
}
