//! What can be shown of a file that holds secrets among other settings.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::patterns::PACKAGE_SETTINGS;

/// A larger file is hidden whole.
const MOST_BYTES: u64 = 1 << 20;

const STAND_IN: &str = "********";

/// A setting whose name holds one of these is a secret, whatever its value.
const SECRET_NAMES: &str =
    "auth cert code credential dsn key otp pass pin private pwd salt secret seed sign token";
const SECRET_PACKAGE_NAMES: &str = "_auth npmauth password username email token secret otp";

const HARMLESS_WORDS: &str = "true false yes no on off null none dev development test testing staging \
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
        let is_plain = closer.is_none()
            && (bare.is_empty() || !names(SECRET_NAMES, name) && is_harmless(bare));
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
    let is_padding = value.trim().trim_matches('=').is_empty() && name.contains(char::is_lowercase);
    !name.is_empty()
        && !is_padding
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c))
}

fn names(words: &str, name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    words.split_ascii_whitespace().any(|word| name.contains(word))
}

/// A common word, a small number, or an address on this machine with no login and no path.
fn is_harmless(value: &str) -> bool {
    let is_small =
        |text: &str| (1..=5).contains(&text.len()) && text.bytes().all(|it| it.is_ascii_digit());
    let address =
        ["http://", "https://"].iter().find_map(|it| value.strip_prefix(it)).unwrap_or(value);
    let address = address.trim_end_matches('/');
    let (host, port) = address.split_once(':').unwrap_or((address, "0"));
    is_small(value)
        || LOOPBACK.contains(&host) && is_small(port)
        || HARMLESS_WORDS.split_ascii_whitespace().any(|word| word.eq_ignore_ascii_case(value))
}

/// A setting that is a secret is left out, since a registry would refuse a stand-in.
fn without_logins(text: &str) -> String {
    let mut secret_indent = None;
    let shown = |line: &str| {
        let indent = line.len() - line.trim_start().len();
        if secret_indent.is_some_and(|secret| indent > secret) {
            return None;
        }
        let name =
            line.split_once('=').or(line.trim().split_once(": ")).or(line.trim().rsplit_once(' '));
        let name = name.map_or(line, |(name, _)| name).trim().trim_end_matches(':');
        // `//registry.example/:_authToken` is the setting `_authToken` of that registry.
        let own = name.rsplit(':').next().unwrap_or(name);
        let is_secret = names(SECRET_PACKAGE_NAMES, own) || ["key", "cert"].contains(&own);
        secret_indent = is_secret.then_some(indent);
        (!is_secret).then(|| without_tokens(&without_login(line)))
    };
    text.split_inclusive('\n').filter_map(shown).collect()
}

/// A line without the `user:password@` of its address.
pub(super) fn without_login(line: &str) -> String {
    let scheme = ["https://", "http://"].iter().find_map(|it| Some(line.find(it)? + it.len()));
    let (before, address) = line.split_at(scheme.unwrap_or(line.len()));
    let login = address.split('/').next().and_then(|authority| authority.rfind('@'));
    format!("{before}{}", &address[login.map_or(0, |at| at + 1)..])
}

/// Some registries take a token as part of their address.
fn without_tokens(line: &str) -> String {
    let words = line.split(|c: char| !c.is_ascii_alphanumeric());
    let is_token = |word: &&str| {
        word.len() >= 16 && word.contains(char::is_numeric) && word.contains(char::is_alphabetic)
    };
    words.filter(is_token).fold(line.into(), |line, token| line.replace(token, STAND_IN))
}

#[cfg(test)]
mod tests {
    use super::*;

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
            ("A=abcdefgh\nxYz12==\n", "A=********\n"),
        ] {
            assert_eq!(without_values(written), shown, "{written}");
        }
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
        for (written, shown) in [
            (plain, plain),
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
