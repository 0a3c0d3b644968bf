//! The names that secrets go by.

use crate::Kind;
use crate::scanning::{behind, is_word_byte, run_back, words};

const LONGEST_NAME: usize = 48;
/// How far before `value:` its `name:` may start.
pub const LONGEST_PAIR: usize = 160;

/// A type that may stand between a name and its value, less any closing bracket.
const TYPES: [&str; 8] = [
    ": &str",
    ": &'static str",
    ": str",
    ": str | None",
    ": Optional[str",
    ": Final[str",
    ": string",
    ": String",
];
/// What may follow a name to tell several secrets apart, as in `API_KEY_PROD`.
const VARIANTS: [&str; 10] =
    ["1", "2", "3", "DEV", "LIVE", "NEW", "OLD", "PROD", "PRODUCTION", "STAGING"];

/// The name before `=` or `:`, over any quotes, emphasis and a string type. "Key" takes the word
/// before it along, as in "API key".
pub fn name_before(text: &str, sign: usize) -> &str {
    let near = behind(text, sign, LONGEST_NAME);
    let near = near.trim_end_matches([' ', '\t', '"', '\'', '\\', '[', ']', '*', '`']);
    let typed = TYPES.iter().find_map(|name| near.strip_suffix(name));
    let near = typed.unwrap_or(near);
    let start_of_last =
        |text: &str| text.len() - run_back(text.as_bytes(), |b| is_word_byte(b) || b == b'-');
    let (before, name) = near.split_at(start_of_last(near));
    match before.strip_suffix([' ', '.']) {
        Some(before) if name.eq_ignore_ascii_case("key") => &near[start_of_last(before)..],
        _ => name,
    }
}

/// The name in `name: DB_PASSWORD` or `key="ApiKey"`, if this is the sign of the `value` after it.
pub fn paired_name<'a>(text: &'a str, sign: usize, name: &str) -> Option<&'a str> {
    // Between the words stand quotes, indentation, line numbers and escaped line breaks.
    fn to_last_word(mut text: &str) -> &str {
        loop {
            text = text.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
            match ["\\n", "\\r", "\\t"].iter().find_map(|escape| text.strip_suffix(escape)) {
                Some(rest) => text = rest,
                None => return text,
            }
        }
    }
    name.eq_ignore_ascii_case("value").then_some(())?;
    let near = behind(text, sign, LONGEST_PAIR);
    let near = to_last_word(to_last_word(near).strip_suffix(name)?);
    let paired = name_before(near, near.len());
    let label = words(to_last_word(near.strip_suffix(paired)?)).last()?;
    ["name", "key"].iter().any(|word| word.eq_ignore_ascii_case(label)).then_some(paired)
}

/// The kind of secret that goes by this name.
pub fn kind_named(name: &str) -> Option<Kind> {
    const ENDINGS: [(&str, Kind); 25] = [
        ("tls.key", Kind::PrivateKey),
        ("key", Kind::ApiKey),
        ("secret", Kind::ApiKey),
        ("key_base", Kind::ApiKey),
        ("token", Kind::Token),
        ("password", Kind::Password),
        ("passwd", Kind::Password),
        ("passphrase", Kind::Password),
        ("_pass", Kind::Password),
        ("_pwd", Kind::Password),
        ("requirepass", Kind::Password),
        ("masterauth", Kind::Password),
        ("storepass", Kind::Password),
        ("keypass", Kind::Password),
        ("dbpass", Kind::Password),
        ("_pw", Kind::Password),
        ("bindpw", Kind::Password),
        ("rootpw", Kind::Password),
        ("api_keys", Kind::ApiKey),
        ("hash_salt", Kind::ApiKey),
        ("hub_pat", Kind::Token),
        ("key-data", Kind::PrivateKey),
        ("auth_salt", Kind::ApiKey),
        ("nonce_salt", Kind::ApiKey),
        ("in_salt", Kind::ApiKey),
    ];
    const SECRET_KEYS: &[&str] = &[
        "api",
        "apikey",
        "access",
        "secret",
        "secretkey",
        "private",
        "auth",
        "signing",
        "master",
        "encryption",
        "account",
        "license",
        "subscription",
        "app",
        "client",
        "admin",
        "service",
        "preshared",
        "functions",
    ];
    const OPEN: &[&str] =
        &["public", "pub", "publishable", "cache", "page", "next", "gpg", "continuation", "hashed"];
    let name = name
        .rsplit_once('_')
        .filter(|(_, last)| VARIANTS.contains(last))
        .map_or(name, |(name, _)| name);
    let ends_with = |ending: &str| {
        let tail = name.len().checked_sub(ending.len()).map(|start| &name.as_bytes()[start..]);
        tail.is_some_and(|tail| tail.eq_ignore_ascii_case(ending.as_bytes()))
    };
    if ["pwd", "pass", "psk"].iter().any(|it| it.eq_ignore_ascii_case(name))
        && name != "PWD"
        && name != "PASS"
    {
        return Some(Kind::Password);
    }
    if name == "auth" {
        return Some(Kind::Token);
    }
    let (ending, kind) = ENDINGS.into_iter().find(|(ending, _)| ends_with(ending))?;
    let has =
        |list: &[&str]| words(name).any(|word| list.iter().any(|w| w.eq_ignore_ascii_case(word)));
    // Most keys in code are those of maps. In the environment they are those of services.
    let is_secret = ending != "key"
        || name.ends_with("_KEY") && !has(&["object", "partition", "idempotency", "site"])
        || has(SECRET_KEYS);
    (is_secret && !has(OPEN)).then_some(kind)
}

/// In a URL's query or a connection string, a name as short as `key` is a secret's too.
pub fn kind_in_address(text: &str, sign: usize) -> Option<Kind> {
    let before = &text.as_bytes()[..=sign];
    if before.ends_with(b";PWD=") {
        return Some(Kind::Password);
    } else if before.ends_with(b";jsessionid=") {
        return Some(Kind::Token);
    }
    let near = behind(text, sign, LONGEST_NAME)
        .rsplit_once(['?', '&'])
        .filter(|_| text.as_bytes()[sign] == b'=')?
        .1;
    let is_secret =
        ["key", "appid", "auth", "sig", "signature", "x-amz-signature", "x-goog-signature"]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(near));
    is_secret.then_some(Kind::ApiKey)
}
