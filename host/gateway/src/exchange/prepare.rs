//! Turning a request that has been judged into the one that its provider takes.

use std::borrow::Cow;
use std::sync::Arc;

use bytes::Bytes;
use checkrein_model::json::Malformed;
use checkrein_wire::{
    AskedExtras, HeaderNeeds, Operation, OutputCap, ReplyTranslation, Target, Untranslatable,
    translate,
};

use super::Dispatch;
use super::budget::Limits;
use crate::error::ExchangeError;

pub struct PreparedRequest<'a> {
    pub body: Bytes,
    pub needs: HeaderNeeds<'a>,
    pub translation: Option<ReplyTranslation>,
}

/// A body that is sent without being copied.
struct SharedText(Arc<String>);

impl AsRef<[u8]> for SharedText {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

impl Dispatch<'_> {
    /// A request that needs no change keeps its bytes.
    pub(super) fn prepare(&self, limits: Limits) -> Result<PreparedRequest<'_>, ExchangeError> {
        let (route, is_new_model) = (&self.route, self.route.model != self.asked.model);
        let mut body = self.limited(limits).map_err(ExchangeError::bad_request)?;
        let wire = self.provider_wire;
        let target = Target {
            wire,
            provider: &route.provider,
            model: &route.model,
            max_output_tokens: route.facts.max_output_tokens,
            streamed: self.new_relay.is_some(),
            is_translated: self.is_translated,
        };
        let mut needs = HeaderNeeds { target, is_new_model, has_login: false, beta: self.beta };
        let mut translation = None;
        if target.is_translated {
            let translated = match self.operation {
                Operation::Reply => translate(&body, route.wire, &target),
                Operation::Compaction => {
                    Err(Untranslatable::Holds("a history for the provider to compact".into()))
                }
            };
            let translated = translated.map_err(|cause| self.untranslatable(cause, &target))?;
            (body, needs.beta, translation) =
                (translated.body.into(), translated.beta, Some(translated.reply));
        } else if let Some(fitted) = route
            .wire
            .fitted(&body, &route.model, is_new_model)
            .map_err(ExchangeError::bad_request)?
        {
            body = fitted.into();
        }
        let at_site = self.providers.site(route).map(|site| site.body(&body, wire));
        let body = match (at_site.transpose().map_err(ExchangeError::bad_request)?.flatten(), body)
        {
            (Some(body), _) | (None, Cow::Owned(body)) => body.into(),
            (None, Cow::Borrowed(_)) => Bytes::from_owner(SharedText(Arc::clone(&self.body))),
        };
        Ok(PreparedRequest { body, needs, translation })
    }

    fn limited(&self, Limits { output, searches }: Limits) -> Result<Cow<'_, str>, Malformed> {
        let (route, mut body) = (&self.route, Cow::Borrowed(self.body.as_str()));
        if self.operation == Operation::Compaction
            || route.facts.is_covered && !route.wire.limits_covered_replies()
        {
            return Ok(body);
        }
        if let Some(tokens) = output {
            body = OutputCap::write(&body, route.wire, &route.model, tokens)?.into();
        }
        if let Some(most) = searches {
            body = AskedExtras::limit_calls(&body, route.wire, most)?.into();
        }
        Ok(body)
    }

    fn untranslatable(&self, cause: Untranslatable, target: &Target<'_>) -> ExchangeError {
        match cause {
            Untranslatable::Malformed(cause) => ExchangeError::bad_request(cause),
            Untranslatable::Holds(what) => ExchangeError::Untranslatable(format!(
                "the request holds {what}, which cannot be carried from {} to `{}` on {}. Do without it, or \
                 choose a model whose provider takes it.",
                self.route.wire, self.route, target.wire
            )),
        }
    }
}
