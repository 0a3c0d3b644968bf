//! Keeping a server's own secrets out of all that it says.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use checkrein_model::Secret;
use parking_lot::Mutex;
use serde_json::Value;

/// A shorter secret could also be an ordinary word.
const MIN_BYTES: usize = 6;
const MIN_LINE_BYTES: usize = 16;

#[derive(Default)]
pub struct Secrets(Mutex<Vec<Secret>>);

impl Secrets {
    /// Also notes the secret as it is spelt inside JSON or a URL, a header's value without its scheme, and
    /// each line of a key, of which a log may keep only some.
    pub fn add(&self, secret: &Secret) {
        let text = secret.expose();
        let quoted = Value::from(text).to_string();
        let after_scheme =
            ["Bearer ", "Basic ", "token "].iter().find_map(|scheme| text.split_once(scheme));
        let token = after_scheme.and_then(|(_, rest)| rest.split('"').next());
        let lines = text.lines().map(str::trim).filter(|line| line.len() >= MIN_LINE_BYTES);
        let in_url = String::from_iter(url::form_urlencoded::byte_serialize(text.as_bytes()));
        let mut all = self.0.lock();
        for form in
            [text, &quoted[1..quoted.len() - 1], &in_url].into_iter().chain(token).chain(lines)
        {
            if form.len() >= MIN_BYTES && all.iter().all(|known| known.expose() != form) {
                all.push(Secret::new(form));
            }
        }
    }

    pub fn scrub(&self, text: &str) -> String {
        self.0.lock().iter().fold(text.into(), |text, secret| secret.scrub(&text))
    }

    pub fn scrub_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.scrub(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.scrub_json(item)),
            Value::Object(members) => {
                if let Some(Value::String(blob)) = members.get_mut("blob")
                    && let Some(text) =
                        STANDARD.decode(&blob).ok().and_then(|it| String::from_utf8(it).ok())
                {
                    *blob = STANDARD.encode(self.scrub(&text));
                }
                let scrubbed = std::mem::take(members).into_iter().map(|(key, mut member)| {
                    self.scrub_json(&mut member);
                    (self.scrub(&key), member)
                });
                *members = scrubbed.collect();
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_of_a_secret_that_would_serve_alone_is_removed_too() {
        let secrets = Secrets::default();
        secrets.add(&Secret::new("first-line-of-a-key\r\nsecond-line-of-a-key"));
        secrets.add(&Secret::new(r#"{"Authorization": "Bearer t0ken-value"}"#));
        assert_eq!(secrets.scrub("second-line-of-a-key, t0ken-value"), "[secret], [secret]");
    }
}
