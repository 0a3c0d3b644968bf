//! A package manager's settings without their secrets.

use super::{STAND_IN, lists};

/// A package manager's setting is a secret if it is one of these.
const SECRET_SETTINGS: &str =
    "_auth _authtoken _password npmauthtoken npmauthident username password key cert otp";

/// A setting that is a secret is left out, since a registry would refuse a stand-in.
pub fn without_logins(text: &str) -> String {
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

/// A line without the `user:password@` of its addresses. A bare user stays, unless it is a web address.
pub fn without_login(line: &str) -> String {
    let mut shown = String::new();
    for piece in line.split_inclusive("://") {
        let is_web = ["http://", "https://"].iter().any(|scheme| shown.ends_with(scheme));
        let login = piece.split('/').next().and_then(|authority| authority.rsplit_once('@'));
        let login = login.filter(|(login, _)| !shown.is_empty() && (is_web || login.contains(':')));
        shown += &piece[login.map_or(0, |(login, _)| login.len() + 1)..];
    }
    shown
}

/// Some registries take a token as part of their address.
fn without_tokens(line: &str) -> String {
    let (before, address) = line.split_at(line.find("://").unwrap_or(line.len()));
    let is_between = |c: char| !c.is_ascii_alphanumeric();
    let shown = address.split_inclusive(is_between).flat_map(|piece| {
        let (word, end) = piece.split_at(piece.trim_end_matches(is_between).len());
        [if is_token(word) { STAND_IN } else { word }, end]
    });
    [before].into_iter().chain(shown).collect()
}

/// A token is long, and is hexadecimal or mixes its kinds of character more than a name does.
fn is_token(word: &str) -> bool {
    let kind = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let changes = word.as_bytes().windows(2).filter(|pair| kind(pair[0]) != kind(pair[1]));
    word.len() >= 16
        && (word.bytes().all(|it| it.is_ascii_hexdigit()) || changes.count() * 3 >= word.len())
}

#[cfg(test)]
mod tests {
    use super::*;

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
            (
                "registry=https://a.example/0000aaaa1111bbbb/\n",
                "registry=https://a.example/********/\n",
            ),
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
