//! Which failures are worth another attempt, and when.

use std::time::{Duration, SystemTime};

use axum::http::{HeaderMap, StatusCode};
use checkrein_config::Retry;
use checkrein_wire::Cause;

use super::rate_limit::RateLimiter;
use crate::error::{ExchangeError, Outage, SHOULD_RETRY};

/// A provider that asks for a longer wait is taken to be out of service.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(60);

/// What a failure says about trying again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retryability {
    /// The same provider may answer soon.
    Temporary,
    /// It will not, but another might.
    TryElsewhere,
    /// The request or the configuration is at fault.
    Permanent,
}

impl ExchangeError {
    /// Whether the provider may have worked on the request, though it gave no status.
    pub fn is_silence(&self) -> bool {
        matches!(self, Self::Outage(Outage::Silent, _))
    }

    pub fn retryability(&self) -> Retryability {
        match self {
            Self::Outage(Outage::Busy, _) => Retryability::TryElsewhere,
            Self::Outage(..) => Retryability::Temporary,
            Self::Gateway { .. }
            | Self::Overtaken
            | Self::Refused(_)
            | Self::Untranslatable(_)
            | Self::Unaffordable { .. } => Retryability::Permanent,
            Self::Provider { status, headers, cause, .. } => {
                let is_limited =
                    matches!(*status, StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT);
                let blames_the_request =
                    matches!(cause, Cause::ContextFull | Cause::StaleReasoning | Cause::Request);
                if *status == StatusCode::PAYMENT_REQUIRED || *cause == Cause::OutOfQuota {
                    Retryability::TryElsewhere
                } else if !is_limited && (!status.is_server_error() || blames_the_request) {
                    Retryability::Permanent
                } else if headers.get(SHOULD_RETRY).is_some_and(|should| should == "false")
                    || retry_after(headers).is_some_and(|wait| wait > MAX_RETRY_AFTER)
                {
                    Retryability::TryElsewhere
                } else {
                    Retryability::Temporary
                }
            }
        }
    }
}

/// How long to wait after `failures` failed attempts, if another is due. A 429 pauses every request
/// to the provider, whether or not this one tries again.
pub fn wait(
    retry: &Retry,
    limiter: &RateLimiter,
    failure: &ExchangeError,
    failures: u32,
) -> Option<Duration> {
    if failure.retryability() != Retryability::Temporary {
        return None;
    }
    let mut advised = None;
    if let ExchangeError::Provider { status, headers, .. } = failure {
        advised = retry_after(headers);
        if *status == StatusCode::TOO_MANY_REQUESTS {
            advised.get_or_insert(Duration::from_secs_f64(retry.rate_limit_pause_seconds));
            limiter.pause(advised.unwrap_or_default());
        }
    }
    let doubled = retry.backoff_base_seconds * 2f64.powf(f64::from(failures - 1));
    // The jitter is never more than the wait itself, and never takes a backoff past its cap.
    let jitter = |wait: f64| retry.jitter_seconds.min(wait);
    let longest = (doubled + jitter(doubled)).min(retry.backoff_cap_seconds);
    let backoff = longest - jitter(doubled.min(longest)) * rand::random::<f64>();
    let advised = advised.unwrap_or_default().as_secs_f64();
    let wait = backoff.max(advised + jitter(advised) * rand::random::<f64>());
    (failures <= retry.max_retries).then(|| Duration::from_secs_f64(wait))
}

/// `Retry-After` in seconds or as a date, or OpenAI's header in milliseconds.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |name, unit: f64| {
        let seconds = text(name)?.parse::<f64>().ok().filter(|number| *number >= 0.0)? * unit;
        Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
    };
    number("retry-after-ms", 0.001).or_else(|| number("retry-after", 1.0)).or_else(|| {
        let date = httpdate::parse_http_date(text("retry-after")?).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(status: u16, header: Option<(&'static str, &str)>, failures: u32) -> Option<f64> {
        with_jitter(0.0, status, header, failures)
    }

    fn with_jitter(
        jitter_seconds: f64,
        status: u16,
        header: Option<(&'static str, &str)>,
        failures: u32,
    ) -> Option<f64> {
        let headers = header.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        let status = StatusCode::from_u16(status).unwrap();
        let failure = ExchangeError::from_provider(status, &headers.into_iter().collect(), "{}");
        let retry = Retry { max_retries: 6, jitter_seconds, ..Retry::default() };
        wait(&retry, &RateLimiter::new(Default::default()), &failure, failures)
            .map(|d| d.as_secs_f64())
    }

    #[test]
    fn the_wait_doubles_with_jitter_up_to_the_cap() {
        for (failures, range) in [(1, 1.0..=2.0), (2, 2.0..=3.0), (3, 4.0..=5.0), (6, 9.0..=10.0)] {
            let waits = [(); 20].map(|()| with_jitter(1.0, 503, None, failures).unwrap());
            assert!(waits.iter().all(|wait| range.contains(wait)), "{waits:?}");
            assert!(waits.iter().any(|wait| *wait != waits[0]), "{waits:?}");
        }
        assert_eq!(
            [3, 6, 7].map(|failures| after(503, None, failures)),
            [Some(4.0), Some(10.0), None]
        );
        let advised =
            [(); 20].map(|()| with_jitter(0.5, 429, Some(("retry-after", "20")), 1).unwrap());
        assert!(
            advised.iter().all(|wait| (20.0..=20.5).contains(wait)) && advised[0] != advised[1]
        );
    }

    #[test]
    fn the_providers_advice_is_followed_in_every_form() {
        let soon = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(50));
        assert!(after(429, Some(("retry-after", &soon)), 1).unwrap() > 10.0);
        for (status, header, expected) in [
            (429, None, Some(5.0)),
            (429, Some(("retry-after", "nan")), Some(5.0)),
            (429, Some(("retry-after", "2.5")), Some(2.5)),
            (503, Some(("retry-after-ms", "7000")), Some(7.0)),
            (429, Some(("retry-after", "61")), None),
            (429, Some(("retry-after", "1e400")), None),
            (500, Some((SHOULD_RETRY, "false")), None),
            (400, Some(("retry-after", "1")), None),
        ] {
            assert_eq!(after(status, header, 1), expected, "{status} {header:?}");
        }
    }
}
