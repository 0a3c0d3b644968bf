//! Secrets known by their place in a command, a file format or a sentence.

use std::ops::Range;

use super::extent::{SHORTEST_KEY, key_at, password_at};
use super::names::{kind_named, name_before};
use super::{formats, is_distinctive, is_scrambled, is_stand_in, looks_random, url};
use crate::Kind;
use crate::marks::Marks;
use crate::scanning::{behind, is_word_byte, run};

/// How far back a command's name or a `.netrc` entry's start may be, in bytes.
const REACH: usize = 256;

/// Short options whose value is a password, each with the commands in which it is.
const PASSWORD_OPTIONS: [(&str, &str); 4] = [
    ("p", " login ,sshpass,mongo,influx,cqlsh,cypher-shell,rabbitmqadmin,twine "),
    ("P", "sqlcmd,bcp ,zip ,mosquitto_,ipmitool"),
    ("a", "redis-cli,valkey-cli"),
    ("w", "ldap"),
];

/// Reads the secret, if there is one, around the mark at these bytes.
type Reader = fn(&str, Range<usize>) -> Option<(Kind, Range<usize>)>;

static MARKS: Marks<Reader> = Marks::new(&[
    (" is", stated),
    ("密码", stated_in_chinese),
    ("</", element),
    (" -", option),
    ("password", netrc),
    ("auth", registry_login),
    ("hooks.slack.com/", webhook),
    ("/api/webhooks/", webhook),
    (".office.com/webhookb2/", webhook),
    ("@tcp(", formats::go_address),
    ("oracle:thin:", formats::oracle_address),
    ("--password-stdin", formats::piped_password),
    ("telegram.org/bot", formats::bot_address),
    ("new PDO(", formats::login_arguments),
    ("mysqli_connect(", formats::login_arguments),
    ("getConnection(", formats::login_arguments),
    ("new Sequelize(", formats::login_arguments),
    ("\"--", option),
    ("chpasswd", formats::piped_login),
    ("IDENTIFIED ", formats::identified),
    ("identified ", formats::identified),
    ("-SecureString ", formats::next_word),
    ("auth=(", formats::second_argument),
    ("BasicAuth(", formats::second_argument),
    ("Credential(", formats::second_argument),
    (":5432:", formats::pgpass),
    (":6432:", formats::pgpass),
    ("*:*:", formats::pgpass),
    ("uthorization", formats::authorization),
    ("ookie", formats::cookie),
    (" -b ", formats::cookie),
]);

pub fn scan(text: &str, found: &mut dyn FnMut(Kind, Range<usize>)) {
    MARKS.each(text, |mark, read| {
        if let Some((kind, span)) = read(text, mark) {
            found(kind, span);
        }
    });
}

/// The word that starts here, inside any quotes.
pub fn word_at(text: &str, at: usize) -> Option<(usize, &str)> {
    let opening =
        text.as_bytes()[at..].iter().take(2).take_while(|b| b"\\\"'`".contains(b)).count();
    Some((at + opening, password_at(text, at + opening, opening > 0)?))
}

/// The value that starts here, if it can be a secret of this kind.
pub fn secret(kind: Kind, start: usize, value: &str) -> Option<(Kind, Range<usize>)> {
    let is_secret = match kind {
        Kind::Password => is_distinctive(value),
        _ => value.len() >= SHORTEST_KEY && key_at(value, 0) == value && looks_random(value),
    };
    (is_secret && !is_stand_in(value) || is_scrambled(value))
        .then_some((kind, start..start + value.len()))
}

/// `my API key is X`, `the password for staging is X`
fn stated(text: &str, mark: Range<usize>) -> Option<(Kind, Range<usize>)> {
    let gap = [" ", ": "].into_iter().find(|gap| text[mark.end..].starts_with(gap))?;
    let name = name_before(text, mark.start);
    let kind = kind_named(name).or_else(|| {
        let before = text[..mark.start].strip_suffix(name)?;
        let before = before.strip_suffix("the ").unwrap_or(before).strip_suffix(" for ")?;
        kind_named(name_before(text, before.len()))
    })?;
    let (start, value) = word_at(text, mark.end + gap.len())?;
    let value = value.trim_end_matches('.');
    // As in "the password is base64-encoded".
    let is_description = value.contains(['-', '_', '(', '.', ':']) && !looks_random(value);
    secret(kind, start, value).filter(|_| !is_description)
}

/// `密码是X`, `密码：X`
fn stated_in_chinese(text: &str, mark: Range<usize>) -> Option<(Kind, Range<usize>)> {
    let rest = text[mark.end..].trim_start_matches(['是', '为', '：', ':', ' ']);
    let length = rest.bytes().take(REACH).take_while(u8::is_ascii_graphic).count();
    let (start, value) =
        word_at(&text[..text.len() - rest.len() + length], text.len() - rest.len())?;
    secret(Kind::Password, start, value)
}

/// `<password>X</password>`, `<string name="api_key">X</string>`
fn element(text: &str, mark: Range<usize>) -> Option<(Kind, Range<usize>)> {
    let length = run(&text.as_bytes()[mark.end..], |b| is_word_byte(b) || b"-:.".contains(&b));
    let before = behind(text, mark.start, REACH).trim_end();
    let kind = kind_named(name_before(text, mark.end + length)).or_else(|| {
        let tag = &before[before.rfind('<')?..];
        kind_named(tag.split_once(" name=\"")?.1.split('"').next()?)
    })?;
    let start = mark.start - behind(text, mark.start, REACH).len();
    let (opening, value) = match before.strip_suffix("]]>") {
        Some(data) => data.rsplit_once("<![CDATA[").map(|(_, value)| (data, value))?,
        None => (before, before.rsplit_once('>')?.1.trim_start()),
    };
    secret(kind, start + opening.len() - value.len(), value).filter(|_| !value.contains(' '))
}

/// `--password X`, `curl -u user:X`, `mysql -pX`
fn option(text: &str, mark: Range<usize>) -> Option<(Kind, Range<usize>)> {
    let after_dash = mark.start + 2;
    let end = after_dash + run(&text.as_bytes()[after_dash..], |b| is_word_byte(b) || b == b'-');
    let name = &text[after_dash..end];
    let follows = |program: &str| match program {
        // A login is often followed by other commands that take `-p`, such as `mkdir`.
        " login " => command_before(text, mark.start).contains(program),
        _ => behind(text, mark.start, REACH).contains(program),
    };
    // In a list of arguments, a quote and a comma come between the two.
    let gap = || [" ", "=", "\", ", "\","].into_iter().find(|gap| text[end..].starts_with(gap));
    let argument = || word_at(text, end + gap()?.len());
    match name {
        "u" | "U" | "-user" | "-proxy-user" if follows("curl") => {
            let (start, login) = argument()?;
            Some((Kind::Password, url::password_in(login, start, 0)?))
        }
        _ if name.starts_with('-') => {
            let kind = kind_named(name)?;
            let (start, value) = argument()?;
            secret(kind, start, value).filter(|_| !value.starts_with(['-', '/']))
        }
        _ if PASSWORD_OPTIONS
            .iter()
            .any(|(option, programs)| *option == name && programs.split(',').any(follows)) =>
        {
            let (start, value) = argument()?;
            let is_port = value
                .trim_end_matches("/tcp")
                .bytes()
                .all(|b| b.is_ascii_digit() || b".:".contains(&b));
            secret(Kind::Password, start, value)
                .filter(|_| !value.starts_with(['-', '/']) && !is_port)
        }
        _ if name.len() > 4
            && !name.starts_with('p')
            && kind_named(name) == Some(Kind::Password) =>
        {
            formats::next_word(text, 0..end + text[end..].starts_with(' ').then_some(1)?)
        }
        _ if name.starts_with('p') && ["mysql", "mariadb", "7z "].into_iter().any(follows) => {
            let (start, value) = word_at(text, mark.end + 1)?;
            secret(Kind::Password, start, value)
        }
        _ => None,
    }
}

/// The words of the command that this place is in, up to it.
fn command_before(text: &str, at: usize) -> &str {
    let near = behind(text, at, REACH);
    let ends_command = |(at, mark): &(usize, &str)| match *mark {
        "\n" => !near[..*at].trim_end_matches('\r').ends_with('\\'),
        _ => near[at + 1..].starts_with(' '),
    };
    near.rmatch_indices(['\n', '&', ';', '|'])
        .find(ends_command)
        .map_or(near, |(at, _)| &near[at..])
}

/// `machine HOST login USER password X`, on one line or several.
fn netrc(text: &str, mark: Range<usize>) -> Option<(Kind, Range<usize>)> {
    let gap = run(&text.as_bytes()[mark.end..], |b| b == b' ' || b == b'\t');
    let (start, value) = word_at(text, mark.end + (gap > 0).then_some(gap)?)?;
    let before = behind(text, mark.start, REACH);
    let is_entry = || before.contains("machine ") || before.contains("default login ");
    secret(Kind::Password, start, value).filter(|_| is_entry())
}

/// Docker's `"auth": "X"` and npm's `_auth=X`, where X is `user:password` in base64.
fn registry_login(text: &str, mark: Range<usize>) -> Option<(Kind, Range<usize>)> {
    const ALPHABET: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let start = mark.end + run(&text.as_bytes()[mark.end..], |b| b"\\\"' :=".contains(&b));
    let value = text[mark.end..start].contains([':', '=']).then(|| key_at(text, start))?;
    let (mut bits, mut has_colon) = (0, false);
    for (place, digit) in value.trim_end_matches('=').bytes().enumerate() {
        bits = (bits & 0xff) << 6 | ALPHABET.iter().position(|b| *b == digit)?;
        if place % 4 > 0 {
            let byte = (bits >> (6 - place % 4 * 2)) as u8;
            has_colon |= byte == b':';
            (byte.is_ascii_graphic() || byte.is_ascii_whitespace()).then_some(())?;
        }
    }
    (has_colon && value.len() >= 12).then_some((Kind::Token, start..start + value.len()))
}

/// The path of a webhook at Slack, Discord or Teams, which is all that a sender needs.
fn webhook(text: &str, mark: Range<usize>) -> Option<(Kind, Range<usize>)> {
    let near = &text.as_bytes()[mark.end..text.len().min(mark.end + REACH)];
    let path = &text[mark.end..mark.end + run(near, |b| is_word_byte(b) || b"-/@".contains(&b))];
    let is_key = |part: &str| part.len() >= 20 && looks_random(part);
    let has_key = path.split('/').skip(1).any(is_key);
    has_key.then_some((Kind::Token, mark.end..mark.end + path.len()))
}
