//! How long a reply a request asks for.

use checkrein_model::json::{Edits, Malformed, Node, Object};

use crate::Wire;
use crate::abilities::openai::{is_openai, refuses_max_tokens};
use crate::gemini::fields::Fields;

/// The members that can cap a reply. Some servers take `n_predict` in place of the standard ones.
const KEYS: [&str; 4] = ["max_tokens", "max_completion_tokens", "max_output_tokens", "n_predict"];

#[derive(Clone, Copy, Debug)]
pub struct OutputCap {
    /// Tokens for each alternative.
    pub asked: Option<u64>,
    /// How many of those it sets aside for thinking.
    pub thinking: u64,
    /// How many alternatives are written and billed.
    pub choices: u64,
}

impl OutputCap {
    /// A cap that is not a positive whole number counts as none, since servers read it so. On
    /// Messages a zero is meant: such a request only fills the cache.
    pub fn read(root: &Object<'_>, wire: Wire) -> Result<Self, Malformed> {
        if wire == Wire::Gemini {
            return Self::of_gemini(
                &Fields::new(root.clone())?.child_or_empty("generationConfig")?,
            );
        }
        let is_zero = |node: Node<'_>| wire == Wire::Messages && node.raw() == "0";
        let count = |node| if is_zero(node) { Some(0) } else { count(node) };
        let given: Option<Vec<u64>> =
            KEYS.iter().filter_map(|key| root.get(key)).map(count).collect();
        let is_obeyed = own_keys(wire).iter().any(|key| root.get(key).is_some());
        let thinking = thinking(root)?.into_iter().filter_map(count).max();
        let choices = root.get("n").map(|n| self::count(n).ok_or("`n` is not a positive number"));
        Ok(Self {
            asked: given.filter(|_| is_obeyed).and_then(|given| given.into_iter().max()),
            thinking: thinking.unwrap_or(0),
            choices: choices.transpose().map_err(Malformed::new)?.unwrap_or(1),
        })
    }

    /// Gemini's thinking counts against the cap, and gives way to it.
    fn of_gemini(config: &Fields<'_>) -> Result<Self, Malformed> {
        let choices = config
            .get("candidateCount")
            .map(|n| count(n).ok_or("`candidateCount` is not a positive number"));
        let choices = choices.transpose().map_err(Malformed::new)?.unwrap_or(1);
        Ok(Self { asked: config.get("maxOutputTokens").and_then(count), thinking: 0, choices })
    }

    /// A thinking budget that a model with a shorter limit would refuse is cut to half of that limit.
    pub fn thinking_within(budget: u64, tokens: u64) -> u64 {
        if budget < tokens { budget } else { tokens / 2 }
    }

    /// Gives the cap the name that the model accepts, where the agent used one that it refuses.
    pub fn rename<'a>(root: &Object<'a>, wire: Wire, model: &str, edits: &mut Edits<'a>) {
        let [old, new, ..] = KEYS;
        if wire == Wire::Chat && refuses_max_tokens(model) && root.member(new).is_none() {
            edits.rename(root, old, new);
        }
    }

    /// The request with its replies limited to `tokens`.
    pub fn write(body: &str, wire: Wire, model: &str, tokens: u64) -> Result<String, Malformed> {
        let (root, mut edits) = (Object::own(body)?, Edits::new(body));
        if wire == Wire::Gemini {
            let root = Fields::new(root)?;
            let (config, tokens) = (root.child_or_empty("generationConfig")?, tokens.to_string());
            let config = config.0.with(&[(config.key("maxOutputTokens"), Some(&tokens))]);
            edits.set(&root.0, root.key("generationConfig"), config);
            return Ok(edits.apply());
        }
        let mut keys: Vec<&str> = KEYS.into_iter().filter(|key| root.get(key).is_some()).collect();
        let own = own_keys(wire);
        if !own.iter().any(|key| keys.contains(key)) {
            keys.push(if is_openai(model) { own[own.len() - 1] } else { own[0] });
        }
        for key in keys {
            let own = root.get(key).and_then(count).unwrap_or(u64::MAX);
            edits.set(&root, key, own.min(tokens).to_string());
        }
        for node in thinking(&root)? {
            let budget = count(node).map(|budget| (budget, Self::thinking_within(budget, tokens)));
            if let Some((_, lowered)) = budget.filter(|(budget, lowered)| budget != lowered) {
                edits.replace(node, lowered.to_string());
            }
        }
        Ok(edits.apply())
    }
}

fn count(node: Node<'_>) -> Option<u64> {
    node.raw()
        .parse::<f64>()
        .ok()
        .filter(|number| *number >= 1.0)
        .map(|number| number.ceil() as u64)
}

/// The thinking budget, as Anthropic and as OpenRouter take it.
fn thinking<'a>(root: &Object<'a>) -> Result<Vec<Node<'a>>, Malformed> {
    let mut budgets = Vec::new();
    for (holder, key) in [("thinking", "budget_tokens"), ("reasoning", "max_tokens")] {
        let holder = root.get(holder).filter(|node| node.is_object()).map(Node::object);
        budgets.extend(holder.transpose()?.and_then(|holder| holder.get(key)));
    }
    Ok(budgets)
}

fn own_keys(wire: Wire) -> &'static [&'static str] {
    match wire {
        Wire::Chat => &KEYS[..2],
        Wire::Messages => &KEYS[..1],
        Wire::Responses => &KEYS[2..3],
        Wire::Gemini => &[],
    }
}
