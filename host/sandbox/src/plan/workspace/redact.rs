//! What can be shown of a file that holds secrets among other settings.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::patterns::PACKAGE_SETTINGS;

/// A larger file is hidden whole.
const MOST_BYTES: u64 = 1 << 20;

const STAND_IN: &str = "********";

/// A variable is a secret if a word of its name ends with one of these, and its last word is no measure.
const SECRET_WORDS: &str =
    "auth cvc cvv code key otp pass passphrase passwd password pw pwd salt secret seed token";
const SECRET_WHOLE_WORDS: &str = "pin credentials";
const MEASURES: &str = "port host url ttl timeout expiry seconds length size rounds";

/// A package manager's setting is a secret if it is one of these.
const SECRET_SETTINGS: &str =
    "_auth _authtoken _password npmauthtoken npmauthident username password key cert otp";

const SWITCHES: &str = "true false yes no on off";
const HARMLESS_WORDS: &str = "null none dev development test testing staging \
    prod production local trace debug verbose info warn warning error json text utc utf-8 en";
const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "0.0.0.0"];

/// How much of a file is hidden.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Redaction {
    Whole,
    /// Comments, and each variable's value unless it is plainly harmless.
    Values,
    /// Logins and tokens.
    Logins,
    /// All of an agent's settings but the files of instructions that they name.
    Settings,
}

impl Redaction {
    /// For a path that may hold secrets. None if it has been read, and holds none.
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if !PACKAGE_SETTINGS.contains(&&*name) {
            return Some(if name.starts_with(".env") { Self::Values } else { Self::Whole });
        }
        read(path).is_none_or(|text| without_logins(&text) != text).then_some(Self::Logins)
    }

    /// What is shown of a file, if anything. It is no longer than the file.
    pub fn shown(self, path: &Path) -> Option<String> {
        match self {
            Self::Whole => None,
            Self::Values => read(path).map(|text| without_values(&text)),
            Self::Logins => read(path).map(|text| without_logins(&text)),
            Self::Settings => only_instructions(&read(path)?),
        }
    }
}

fn read(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|it| it.is_file() && it.len() <= MOST_BYTES)?;
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(MOST_BYTES).read_to_end(&mut bytes).ok()?;
    Some(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n"))
}

fn without_values(text: &str) -> String {
    let (mut shown, mut closer) = (String::new(), None);
    for line in text.split_inclusive('\n') {
        // A line inside a value may look like a variable, and its name be part of a secret.
        if let Some(end) = closer {
            closer = (!closes(line, end)).then_some(end);
            continue;
        }
        let assignment = line.split_once('=').filter(|(name, value)| is_variable(name, value));
        let value = assignment.map_or(line, |(_, value)| value).trim();
        closer = match ["\"", "'", "`"].into_iter().find(|quote| value.starts_with(quote)) {
            Some(quote) => (!closes(&value[1..], quote)).then_some(quote),
            None => {
                (value.contains("-----BEGIN") && !value.contains("-----END")).then_some("-----END")
            }
        };
        let Some((name, _)) = assignment else { continue };
        let bare = value.split(" #").next().unwrap_or_default().trim().trim_matches(['"', '\'']);
        let is_switch = bare.is_empty() || lists(SWITCHES, bare);
        let is_plain =
            closer.is_none() && (is_switch || !is_secret_name(name) && is_harmless(bare));
        let value = if is_plain { bare } else { &STAND_IN[..STAND_IN.len().min(value.len())] };
        shown +=
            &format!("{}={value}{}", name.trim(), if line.ends_with('\n') { "\n" } else { "" });
    }
    shown
}

fn closes(text: &str, end: &str) -> bool {
    text.replace("\\\\", "").replace(&format!("\\{end}"), "").contains(end)
}

/// The last line of some base64 also has a word and then `=`.
fn is_variable(name: &str, value: &str) -> bool {
    let name = name.trim().strip_prefix("export ").unwrap_or(name).trim();
    let is_padding = value.trim().trim_matches('=').is_empty()
        && name.contains(char::is_lowercase)
        && !name.contains('_');
    !name.is_empty()
        && !is_padding
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
}

fn lists(words: &str, word: &str) -> bool {
    words.split_ascii_whitespace().any(|listed| listed.eq_ignore_ascii_case(word))
}

fn is_secret_name(name: &str) -> bool {
    let name = name.trim().to_ascii_lowercase();
    let words = || name.split(|c: char| !c.is_ascii_alphabetic());
    let is_secret = |word: &str| {
        lists(SECRET_WHOLE_WORDS, word) || SECRET_WORDS.split(' ').any(|end| word.ends_with(end))
    };
    words().any(is_secret) && !words().next_back().is_some_and(|last| lists(MEASURES, last))
}

/// A common word, a small or round number, or an address on this machine with no login and no path.
fn is_harmless(value: &str) -> bool {
    let is_small =
        |text: &str| (1..=5).contains(&text.len()) && text.bytes().all(|it| it.is_ascii_digit());
    let address =
        ["http://", "https://"].iter().find_map(|it| value.strip_prefix(it)).unwrap_or(value);
    let address = address.trim_end_matches('/');
    let (host, port) = address.split_once(':').unwrap_or((address, "0"));
    let (whole, fraction) = value.split_once('.').unwrap_or((value, "0"));
    is_small(whole.strip_suffix("000").filter(|it| !it.is_empty()).unwrap_or(whole))
        && is_small(fraction)
        || LOOPBACK.contains(&host) && is_small(port)
        || lists(HARMLESS_WORDS, value)
}

/// A setting that is a secret is left out, since a registry would refuse a stand-in.
fn without_logins(text: &str) -> String {
    let mut secret_indent = None;
    let shown = |line: &str| {
        let indent = line.len() - line.trim_start().len();
        if secret_indent.is_some_and(|secret| indent > secret) {
            return None;
        }
        let is_secret = holds_secret(line);
        secret_indent = is_secret.then_some(indent);
        (!is_secret).then(|| without_tokens(&without_login(line)))
    };
    text.split_inclusive('\n').filter_map(shown).collect()
}

/// Whether a line sets a secret anywhere in it, as `NAME=`, `NAME:` or `"NAME" `, and not to a variable.
fn holds_secret(line: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    let mut rest = line;
    while let Some(start) = rest.find(is_in_name) {
        let end =
            rest[start..].find(|c| !is_in_name(c)).map_or(rest.len(), |length| start + length);
        let (name, after) = (rest[start..end].to_ascii_lowercase(), &rest[end..]);
        rest = after;
        let after = after.trim_start_matches(['"', '\'']);
        let is_spaced = after.starts_with(' ') && after.trim_start().starts_with(['"', '\''])
            || name.starts_with('_');
        let Some(value) =
            after.trim_start().strip_prefix(['=', ':']).or(is_spaced.then_some(after))
        else {
            continue;
        };
        let value = value.trim().trim_matches(['"', '\'']);
        let is_variable = value
            .strip_prefix("${")
            .and_then(|it| it.strip_suffix('}'))
            .is_some_and(|it| it.chars().all(is_in_name));
        // A package's name can end like a secret's, but it has a block or a version for its value.
        let is_like = ["token", "secret", "password", "apikey", "api-key"]
            .iter()
            .any(|end| name.ends_with(end))
            && value.starts_with(|c: char| c.is_ascii_alphanumeric())
            && value.len() >= 12;
        if (lists(SECRET_SETTINGS, &name) || is_like) && !is_variable {
            return true;
        }
    }
    false
}

/// A line without the `user:password@` of its address. A bare user stays, unless it is a web address.
pub(super) fn without_login(line: &str) -> String {
    let (before, address) = line.split_at(line.find("://").map_or(line.len(), |at| at + 3));
    let is_web = ["http://", "https://"].iter().any(|scheme| before.ends_with(scheme));
    let login = address.split('/').next().and_then(|authority| authority.rsplit_once('@'));
    let login = login.filter(|(login, _)| is_web || login.contains(':'));
    format!("{before}{}", &address[login.map_or(0, |(login, _)| login.len() + 1)..])
}

/// Some registries take a token as part of their address. It is long, and mixes its kinds of character.
fn without_tokens(line: &str) -> String {
    let address = line.split_once("://").map_or("", |(_, address)| address);
    let is_token = |word: &&str| {
        let kind = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
        let changes = word.as_bytes().windows(2).filter(|pair| kind(pair[0]) != kind(pair[1]));
        word.len() >= 16 && changes.count() * 3 >= word.len()
    };
    let words = address.split(|c: char| !c.is_ascii_alphanumeric());
    words.filter(is_token).fold(line.into(), |line, token| line.replace(token, STAND_IN))
}

/// An entry with braces would be filled in from the environment, and an address would be fetched.
fn only_instructions(text: &str) -> Option<String> {
    let settings: serde_json::Value = serde_json::from_str(text).ok()?;
    let named = settings["instructions"].as_array()?.iter().filter_map(|it| it.as_str());
    let files: Vec<_> = named.filter(|it| !it.contains(['{', ':'])).collect();
    Some(serde_json::json!({"instructions": files}).to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: &str = "SHIPPING_ENABLED=true\nKEYCLOAK_PORT=8080\nMAX_TOKENS=4096\nAUTH_ENABLED=false\n\
        TOKEN_TTL=3600\nTIMEOUT=300000\nRATE=0.5\nMY-VAR=1\nlog_level=\n";

    #[test]
    fn a_variable_shows_its_name_and_only_a_plainly_harmless_value() {
        for (written, shown) in [
            (
                "PORT=3000\r\nexport NODE_ENV = \"test\" # note\r\n",
                "PORT=3000\nexport NODE_ENV=test\n",
            ),
            ("URL=http://localhost:8080/\nEMPTY=\n", "URL=http://localhost:8080/\nEMPTY=\n"),
            ("# old: KEY=hunter22\nDB=postgres://ann:pw@localhost/db", "DB=********"),
            (
                "ADMIN_PIN=1234\nDB_PASSWORD=test\nCARD=41111111\n",
                "ADMIN_PIN=****\nDB_PASSWORD=****\nCARD=********\n",
            ),
            ("A=\"one\\\"\nTWO=2\nthree\"\nB=1\n", "A=******\nB=1\n"),
            ("A=-----BEGIN KEY-----\nMIIB=\n-----END KEY-----\nB=1\n", "A=********\nB=1\n"),
            ("DB_PW=test\nCVV=123\nAPIKEY2=1\n", "DB_PW=****\nCVV=***\nAPIKEY2=*\n"),
            (PLAIN, PLAIN),
            ("A=abcdefgh\nxYz12==\n", "A=********\n"),
        ] {
            assert_eq!(without_values(written), shown, "{written}");
        }
    }

    #[test]
    fn an_agents_settings_show_only_the_files_of_instructions() {
        let settings =
            r#"{"mcp": {"a": 1}, "instructions": ["docs/*.md", "https://a.example", "{env:A}"]}"#;
        assert_eq!(only_instructions(settings).unwrap(), r#"{"instructions":["docs/*.md"]}"#);
    }

    #[test]
    fn a_secret_is_found_whatever_ends_the_lines() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join(".npmrc");
        for end in ["\n", "\r\n", "\r"] {
            std::fs::write(&file, format!("\u{feff}fund=false{end}_auth=abc{end}")).unwrap();
            assert_eq!(
                Redaction::of(&file).and_then(|it| it.shown(&file)).unwrap(),
                "fund=false\n"
            );
        }
    }

    #[test]
    fn package_settings_keep_all_but_their_secrets() {
        let plain = "@acme:registry=https://npm.auth.example/\nalways-auth=true\n; a note\nsave-exact=true\n";
        let yarn = "npmScopes:\n  design-tokens:\n    npmAuthToken: \"${NPM_TOKEN}\"\n\
            \x20   npmRegistryServer: https://a.example/_packaging/frontendpackages2024/npm/\n\
            packageExtensions:\n  \"jsonwebtoken@*\":\n    dependencies: {jsonwebtoken: ^9.0.0}\n\
            checksum: a1b2c3d4e5f6a7b8c9d0\ninit-author-email=ann@example.com\n";
        for (written, shown) in [
            (plain, plain),
            (yarn, yarn),
            ("password: Zm9vYmFy==\n", ""),
            ("  \"https://a.example\": { npmAuthToken: \"0a1b-2c3d\" }\n", ""),
            ("proxy=socks5://ann:pw@a.example:1\n", "proxy=socks5://a.example:1\n"),
            ("github-token=abcdefghijklmnop\n", ""),
            ("//npm.example/:_authToken=abc\n#_auth=abc\nfund=false\n", "fund=false\n"),
            ("registry=https://ann:pw@npm.example/\n", "registry=https://npm.example/\n"),
            (
                "registry=https://npm.example/a1b2c3d4e5f6g7h8i9/acme\n",
                "registry=https://npm.example/********/acme\n",
            ),
            (
                "[pypi]\nrepository: https://a.example\npassword: abc\n",
                "[pypi]\nrepository: https://a.example\n",
            ),
            ("npmAuthToken: >-\n  abc\nnodeLinker: pnp\n", "nodeLinker: pnp\n"),
            ("\"//npm.example/:_authToken\" \"abc\"\n", ""),
        ] {
            assert_eq!(without_logins(written), shown, "{written}");
        }
    }
}
