use super::assert_finds;
use crate::Kind;

#[test]
fn colours_escapes_and_emphasis_are_boundaries() {
    let key = format!("{}Q3EGRXK7ZP4M2WLB", "AKIA");
    let values = [
        (Kind::ApiKey, &*key),
        (Kind::Card, "4111111111111111"),
        (Kind::Ip, "81.2.69.142"),
        (Kind::Phone, "415-555-2671"),
        (Kind::Ssn, "219-09-9999"),
        (Kind::Iban, "GB82WEST12345698765432"),
        (Kind::Email, "ann.lee@acme.com"),
    ];
    let surroundings = [
        "\x1b[32m«#»\x1b[0m",
        "\x1b[01;31m\x1b[K«#»\x1b[m\x1b[K",
        "\x1b(B«#»",
        r"\u001b[1;32m«#»\u001B[0m",
        r"\033[32m«#»\033[0m \x1b[32m«#» \e[1m«#» ^[[0m«#» \\u001b[32m«#»\\u001b[0m",
        "q%3D«#»%26x",
        "q%253D«#»%20x",
        "see _«#»_ or __«#»__.",
    ];
    for (kind, value) in values {
        assert_finds(kind, &surroundings.map(|case| case.replace('#', value)));
    }
}

#[test]
fn a_number_takes_along_an_escape_that_ends_in_a_digit() {
    assert_finds(Kind::Card, &["pay«%204111111111111111»%20now"]);
    assert_finds(Kind::Ip, &["from«%2081.2.69.142»"]);
    assert_finds(Kind::Email, &["to%20«ann@acme.com»"]);
}

#[test]
fn a_value_is_found_whole_with_codes_inside() {
    assert_finds(
        Kind::Email,
        &["?to=«ann%2Bx%40acme.com»&a", "«ann@\x1b[31macme\x1b[m.com»", "Ann—«ann@acme.com»"],
    );
    assert_finds(
        Kind::Password,
        &["db://app:«Xk2%2F9mf%20Qz7»@db", "\x1b[31mPASSWORD\x1b[m=«Tr0ub4dor»"],
    );
    for space in ["\u{a0}", "\u{2009}", "\u{202f}", "\u{2011}", "–", "&nbsp;", r"\u00a0"] {
        let spaced = |case: &str| [case.replace('~', space)];
        assert_finds(Kind::Card, &spaced("card «4111~1111~1111~1111»."));
        assert_finds(Kind::Iban, &spaced("IBAN «FR14~2004~1010~0505~0001~3M02~606»."));
        assert_finds(Kind::Phone, &spaced("call «415~555~2671» or «+33~6~12~34~56~78»"));
    }
    assert_finds(Kind::Phone, &["in 1999–2027", "printf(\"%20s %3d\", 12345678)"]);
}
