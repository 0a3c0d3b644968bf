//! Removing secrets from an answer as it streams. Each is overwritten with as many `*`, so no length changes.

use std::io;

use axum::body::Body;
use axum::http::{HeaderMap, HeaderValue};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use checkrein_model::Secret;
use futures_util::{StreamExt, stream};
use memchr::memmem;

/// A shorter text, such as a user's name, could also be an ordinary part of the answer.
pub const MIN_SECRET_BYTES: usize = 8;

pub struct Scrubber {
    forms: Vec<Vec<u8>>,
    /// The end of what has come so far, if a secret could begin with it.
    held: Vec<u8>,
}

impl Scrubber {
    /// It finds each secret as it is, and as it is spelt in JSON, in a URL and at any place in Base64.
    pub fn new<'a>(secrets: impl Iterator<Item = &'a Secret>) -> Self {
        let mut forms = Vec::new();
        for secret in secrets.map(Secret::expose).filter(|it| it.len() >= MIN_SECRET_BYTES) {
            let quoted = serde_json::Value::from(secret).to_string();
            let in_json = &quoted[1..quoted.len() - 1];
            let in_url = String::from_iter(url::form_urlencoded::byte_serialize(secret.as_bytes()));
            forms.extend([secret.into(), in_json.into(), in_json.replace('/', "\\/"), in_url]);
            // Three bytes make four characters, so whole groups are the same wherever they stand.
            forms.extend((0..3).map(|start| {
                let rest = &secret.as_bytes()[start..];
                STANDARD_NO_PAD.encode(&rest[..rest.len() / 3 * 3])
            }));
        }
        forms.sort();
        forms.dedup();
        Self { forms: forms.into_iter().map(String::into_bytes).collect(), held: Vec::new() }
    }

    fn overwrite(&self, bytes: &mut [u8]) {
        let found = self
            .forms
            .iter()
            .flat_map(|form| memmem::find_iter(bytes, form).map(|at| at..at + form.len()));
        Vec::from_iter(found).into_iter().for_each(|range| bytes[range].fill(b'*'));
    }

    pub fn scrub_headers(&self, headers: &mut HeaderMap) {
        for value in headers.values_mut() {
            let mut bytes = value.as_bytes().to_vec();
            self.overwrite(&mut bytes);
            *value = HeaderValue::from_bytes(&bytes).unwrap_or(HeaderValue::from_static(""));
        }
    }

    /// Gives what can be passed on now.
    fn push(&mut self, chunk: &[u8]) -> Vec<u8> {
        let mut bytes = std::mem::take(&mut self.held);
        bytes.extend(chunk);
        self.overwrite(&mut bytes);
        let begun =
            |form: &Vec<u8>| (1..form.len()).rev().find(|length| bytes.ends_with(&form[..*length]));
        let kept = self.forms.iter().filter_map(begun).max().unwrap_or(0);
        self.held = bytes.split_off(bytes.len() - kept);
        bytes
    }

    pub fn scrub_body(self, body: Body) -> Body {
        Body::from_stream(stream::try_unfold(
            Some((self, body.into_data_stream())),
            async |reading| {
                let Some((mut scrubber, mut chunks)) = reading else {
                    return Ok::<_, io::Error>(None);
                };
                Ok(Some(match chunks.next().await.transpose().map_err(io::Error::other)? {
                    Some(chunk) => (scrubber.push(&chunk), Some((scrubber, chunks))),
                    None => (scrubber.held, None),
                }))
            },
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_removed_wherever_the_answer_is_cut_and_however_it_is_spelt() {
        let secret = "s3cr/et+value_0042";
        let logins = ["", "a", "ab"].map(|user| STANDARD_NO_PAD.encode(format!("{user}:{secret}")));
        let answer = format!(
            "<{secret}> s3cr\\/et+value_0042 s3cr%2Fet%2Bvalue_0042 {} s3cr",
            logins.join(" ")
        );
        for size in 1..answer.len() {
            let mut scrubber = Scrubber::new([Secret::new(secret)].iter());
            let mut passed: Vec<u8> =
                answer.as_bytes().chunks(size).flat_map(|chunk| scrubber.push(chunk)).collect();
            passed.extend(scrubber.held);
            let passed = String::from_utf8(passed).unwrap();
            assert_eq!(passed.len(), answer.len());
            assert!(
                !passed.contains("value") && logins.iter().all(|it| !passed.contains(&it[8..16])),
                "{passed}"
            );
            assert!(passed.starts_with("<*") && passed.ends_with(" s3cr"), "{passed}");
        }
    }
}
