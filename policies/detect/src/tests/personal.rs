use super::assert_finds;
use crate::Kind;

#[test]
fn addresses_are_found_but_not_logins_packages_or_operators() {
    assert_finds(
        Kind::Email,
        &[
            "Kim <«Kim.Lee+x@mail.example.org»>.",
            "«a@example.com»,«josé@example.es».Then",
            "邮箱是«zhang@163.com»。",
            r"first\n«kim@example.co.uk»\n",
            "«o'brien@acme.ie», «mary.o’neil@acme.ie» and '«d'arcy@acme.ie», too'",
            "b'«kim@example.org»', f'«kim@example.org» {x}', x@self.to_dense",
            "+«kim@example.org»",
            "https://example.org/?to=«kim@example.org»&x=1",
            "email: «kim@example.photography»",
            "git clone git@github.com:acme/app.git",
            "ssh://ci@build.example.org/repo and ci@build.example.org:/srv",
            "icon@2x.png pkg@1.2.3 pkg@1.2.3-beta.rc @types/node noreply@example.org",
            "@app.route('/')\n+@pytest.mark.slow\ny = x@self.weight + a@b.to(c)",
            "getty@tty1.service, chacha20-poly1305@openssh.com",
        ],
    );
}

#[test]
fn phone_numbers_of_usual_form_need_no_word() {
    assert_finds(
        Kind::Phone,
        &[
            "«(415) 555-0199», «1-800-555-0199», «415.555.0199», «415-555-0199x12»",
            r#"{"a": "«+14155550199»", "b": "«+44 (0)20 7946 0958»"}"#,
            "«(+358) 40 1234567» or «+(371) 21234567» or «+91 81234 56789»",
            "«07700 900123», «06 39 98 12 34», «03-5550-0199», «(11) 96123-4567»",
            "请联系张三«13812345678»谢谢",
            "电话«+8613800138000»。",
            "zhang,«138 1234 5678»,Beijing",
        ],
    );
}

#[test]
fn other_phone_numbers_need_a_word() {
    assert_finds(
        Kind::Phone,
        &[
            "Phone:\n«8123 4567»",
            r#"{"mobileNumber": "«4155550199»"}"#,
            "Tel. «030/1234567»",
            "Телефон: «8 912 345-67-89»",
            "Please call me on «39150008» tomorrow.",
            "You can reach her at «612 345 678».",
            "«555 0199» (office)",
            "Meine Handynummer ist «0171/2345678»",
            "Mi número es «612 345 678», gracias",
            "Llámame al «912345678»",
            "Chiamami al «347 1234567»",
            "WhatsApp me on «98765 43210»",
            "8123 4567",
            "x = 4155550199",
            "My order number is 612 345 678, please call.",
            "phone updated on 2027-01-05",
        ],
    );
}

#[test]
fn cards_need_their_check_digit() {
    assert_finds(
        Kind::Card,
        &[
            "«4242 4242 4242 4242», «5555-5555-5555-4444», «3782 822463 10005»",
            "kim,«4111111111111111»,12/29",
            "«4111111111111111»\n«5555555555554444»\n«378282246310005»\n",
            "card «4242 4242 4242 4242» 12 29",
            "my card is «501800000009»",
            "卡号«6205500000000000004»。",
            "501800000009",
            "card 4242 4242 4242 4241",
            "card created 1798761600004",
            "[4111111111111112, 4111111111111111, 4111111111111113]",
            "0.4242424242424242 and id_4242424242424242",
        ],
    );
}

#[test]
fn account_and_identity_numbers_need_their_structure() {
    assert_finds(
        Kind::Iban,
        &[
            "«GB82WEST12345698765432», «gb82west12345698765432».",
            "«DE89 3704 0044 0532 0130 00» BIC",
            "GB83WEST12345698765432 GB82WEST123456987654321",
        ],
    );
    assert_finds(Kind::Ssn, &["«219-09-9999»", "SSN: «219099999»", "219099999", "x = 000-12-3456"]);
    assert_finds(
        Kind::ChineseId,
        &["身份证号«11010519491231002X»。", "id,«110101199003074477»", "110105194912310021"],
    );
}

#[test]
fn public_addresses_are_found_but_not_local_ones_or_versions() {
    assert_finds(
        Kind::Ip,
        &[
            "from «93.184.216.34». Then «203.0.113.7»:443 and «8.8.8.8»",
            "ping «1.1.1.1», http://«1.2.3.4»/",
            "[«2606:4700:4700::1111»]:53 and ip:«2001:db8::8a2e:370:7334».",
            "127.0.0.1 10.1.200.201 172.16.44.55 192.168.100.200 169.254.44.55 100.64.77.88",
            "0.0.0.0 255.255.255.0 224.0.0.251 ::1 fe80::1ff:fe23:4567:890a 2001:db8::/32",
            "version 1.2.3.4, pkg==4.55.66.7, Chrome/120.0.0.0, section 4.2.1.3",
            "1.3.6.1.4.1.311.60 and 2.5.29.15 and 1.3.101.112",
            "12:34:56 de:ad:be:ef:00:01 std::f64::consts",
        ],
    );
}

#[test]
fn technical_text_is_left() {
    assert_finds(
        Kind::Phone,
        &[
            "at 1798761600004 ms, 1798761600 s or 1798761600000000006 ns",
            "claude-sonnet-4-5-20250929 and gpt-4o-2024-08-06",
            "00000000-0000-4000-8000-012345678901 and da39a3ee5e6b4b0d3255bfef95601890afd80709",
            "2027-01-05 09:00:00 +0100, 01-05-2027, 01/05/2027, 1999-2027",
            "+2027-01-05 released\n+3.14159265\n+1234567",
            "const DIGITS = \"0123456789\"; limit = 17179869184; call(4294967295);",
            "gh run view 13812345678, return +2147483647",
            "the number of ticks since 1582-10-15 00:00:00, or 1200 - 1299 messages",
            "const PreviewPhoneNumber: u32 = 2097152;",
            "100 200 1000 2000 300 400 5000",
            "@@ -1234,56 +1234,78 @@ IEEE 754-2019 minimumNumber, 1920x1080",
            "phone [PHONE_123456789012], password=[PASSWORD_3f9a1c2b4d5e], token: \"[TOKEN_3f9a1c2b4d5e]\"",
            "postgres://app:[PASSWORD_3f9a1c2b4d5e]@db.example.org/x, postgres://[PASSWORD_3f9a1c2b4d5e]@db.example.org",
        ],
    );
}
