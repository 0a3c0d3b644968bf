//! An environment file without its secrets.

use super::{STAND_IN, lists};

/// A variable is a secret if a word of its name ends with one of these, and its last word is not one of
/// `MEASURES`.
const SECRET_WORDS: &str =
    "auth cvc cvv code key otp pass passphrase passwd password pw pwd salt secret seed token";
const SECRET_WHOLE_WORDS: &str = "pin credentials";
const MEASURES: &str = "port host url ttl timeout expiry seconds length size rounds";

const SWITCHES: &str = "true false yes no on off";
const HARMLESS_WORDS: &str = "null none dev development test testing staging \
    prod production local trace debug verbose info warn warning error json text utc utf-8 en";
const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "0.0.0.0"];

pub fn without_values(text: &str) -> String {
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

/// Whether a line sets a variable. The last line of some base64 looks like one, since it has a word and
/// then `=`.
fn is_variable(name: &str, value: &str) -> bool {
    let name = name.trim().strip_prefix("export ").unwrap_or(name).trim();
    let is_padding = value.trim().trim_matches('=').is_empty()
        && name.contains(char::is_lowercase)
        && !name.contains('_');
    !name.is_empty()
        && !is_padding
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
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
}
