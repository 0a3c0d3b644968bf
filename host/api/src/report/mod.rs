//! Spend, denials and approvals over a range of days.

mod query;
mod table;

use std::collections::BTreeMap;

use checkrein_engine::{Spending, spending};
use checkrein_model::{Usage, folded};
use checkrein_store::{Outcomes, SpendLine, Store, StoreError, Viewer, add_usage};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::query::{Grouping, ReportPlan, ReportQuery};

pub const REPORT: &str = "/v1/report";

/// The figures of some days.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// The first UTC day.
    pub since: String,
    /// The day after the last.
    pub until: String,
    /// What the rows are for.
    pub by: Vec<Grouping>,
    /// In the order of their names.
    pub rows: Vec<Row>,
    pub total: Figures,
}

/// The figures of one team, user, model or combination of them.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Row {
    // These come first, so that they are read before `names` takes all the keys that are left.
    #[serde(flatten)]
    pub figures: Figures,
    /// A name for each entry of `by`. It is null where there was none, or none is known.
    #[serde(flatten)]
    pub names: BTreeMap<String, Option<String>>,
}

/// Amounts are sums of billionths of a dollar, with no rounding.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Figures {
    /// The three amounts that follow, together.
    pub cost_usd: f64,
    /// The part at known prices, which providers bill.
    pub priced_usd: f64,
    /// The part at assumed prices, for models whose own are not known.
    pub assumed_usd: f64,
    /// The part that is only a list price, since a subscription covers it.
    pub covered_usd: f64,
    /// What attempts that a provider broke off may have cost besides.
    pub doubtful_usd: f64,
    /// Input that was neither read from a cache nor written to one.
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_input_tokens: u64,
    pub cache_creation_input_tokens: u64,
    /// Actions that were denied, by a policy or for want of a yes.
    pub denials: u64,
    pub questions: u64,
    /// The questions that a person accepted at a server.
    pub approved: u64,
    /// Those that a person declined there.
    pub declined: u64,
}

#[derive(Clone, Copy, Default)]
struct Sum {
    usage: Usage,
    outcomes: Outcomes,
}

impl Sum {
    fn add(&mut self, Self { usage, outcomes }: Self) {
        let covered = checkrein_model::Money(self.usage.covered.0.saturating_add(usage.covered.0));
        self.usage = Usage { covered, ..add_usage(self.usage, usage) };
        self.outcomes.denials += outcomes.denials;
        self.outcomes.questions += outcomes.questions;
        self.outcomes.approved += outcomes.approved;
        self.outcomes.declined += outcomes.declined;
    }
}

impl From<Sum> for Figures {
    fn from(
        Sum { usage, outcomes: Outcomes { denials, questions, approved, declined } }: Sum,
    ) -> Self {
        let Usage { tokens, cost, assumed, covered, doubtful, .. } = usage;
        let priced =
            checkrein_model::Money(cost.0.saturating_sub(assumed.0).saturating_sub(covered.0));
        Self {
            cost_usd: cost.usd(),
            priced_usd: priced.usd(),
            assumed_usd: assumed.usd(),
            covered_usd: covered.usd(),
            doubtful_usd: doubtful.usd(),
            input_tokens: tokens.input,
            output_tokens: tokens.output,
            cache_read_input_tokens: tokens.cache_read,
            cache_creation_input_tokens: tokens.cache_write,
            denials,
            questions,
            approved,
            declined,
        }
    }
}

impl ReportPlan {
    /// The report on all that a viewer, or an admin, sees.
    pub async fn report(
        &self,
        store: &dyn Store,
        viewer: Option<Viewer>,
    ) -> Result<Report, StoreError> {
        let (mut rows, mut total) = (BTreeMap::<_, Sum>::new(), Sum::default());
        let mut count = |day: i64, line: &SpendLine, provider: Option<&str>, sum: Sum| {
            let is = |wanted: &Option<String>, name: Option<&str>| {
                wanted.as_deref().is_none_or(|wanted| name.map(folded) == Some(folded(wanted)))
            };
            if is(&self.user, Some(&line.user)) && is(&self.team, line.team.as_deref()) {
                let names: Vec<_> =
                    self.by.iter().map(|by| by.name_in(day, line, provider)).collect();
                rows.entry(names).or_default().add(sum);
                total.add(sum);
            }
        };
        for Spending { day, mut line, mut usage } in
            spending(store, viewer.as_ref(), self.days()).await?
        {
            let whole = line.model.take();
            let (provider, model) = whole.as_deref().and_then(|it| it.split_once('/')).unzip();
            line.model = model.map(String::from).or(whole.clone());
            // What a subscription covers is not billed, whether or not its list price is known.
            usage.assumed.0 = usage.assumed.0.min(usage.cost.0 - usage.covered.0);
            count(day, &line, provider, Sum { usage, ..Sum::default() });
        }
        let with_models = self.by.contains(&Grouping::Model);
        for ((day, line), outcomes) in store.outcomes(viewer, self.days(), with_models).await? {
            count(day, &line, None, Sum { outcomes, ..Sum::default() });
        }
        let row = |(names, sum): (Vec<_>, Sum)| Row {
            names: self.by.iter().map(|by| by.key().into()).zip(names).collect(),
            figures: sum.into(),
        };
        Ok(Report {
            since: self.since.to_string(),
            until: self.until.to_string(),
            by: self.by.clone(),
            rows: rows.into_iter().map(row).collect(),
            total: total.into(),
        })
    }
}
