//! The secrets are put together from parts, so that no scanner takes this file for a leak.

use super::assert_finds;
use crate::Kind;

fn random(length: usize) -> String {
    "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7".chars().cycle().take(length).collect()
}

#[test]
fn keys_and_tokens_are_known_by_their_prefixes() {
    let marked = |prefix: &str| format!("use «{prefix}{}».", random(36));
    assert_finds(Kind::ApiKey, &["sk-", "sk-ant-api03-", "sk_live_", "AIza", "SG."].map(marked));
    assert_finds(Kind::Token, &["ghp_", "github_pat_", "xoxb-", "npm_", "hf_"].map(marked));
    assert_finds(Kind::ApiKey, &[format!("«{}IOSFODNN7EXAMPLE»", "AKIA")]);
    assert_finds(
        Kind::Token,
        &[
            format!("jwt «eyJ{0}.eyJ{0}.{0}».", random(20)),
            format!("-H 'Authorization: Bearer «{}»'", random(24)),
            format!("Authorization: Basic «{}==»", random(22)),
            format!("ghp_{} task-{}", "x".repeat(36), random(30)),
            "sk-learn-is-a-library npm_config_registry_of_the_whole_workspace".into(),
            "Bearer authentication_scheme, Bearer ${TOKEN}, sk-your-api-key-goes-here-1".into(),
        ],
    );
}

#[test]
fn values_are_known_by_the_names_that_they_are_given() {
    let key = random(32);
    let keys = [
        "export STRIPE_KEY=«#»\n",
        "client_secret: «#»",
        r#"{"apiKey": "«#»"}"#,
        r#"{\"api_key\":\"«#»\"}"#,
        "const API_KEY: &str = \"«#»\";",
        "API key: «#»",
        "**API key:** «#», my api key is «#». The secret key for staging is: `«#»`",
        "<apiKey>«#»</apiKey> <add key=\"ApiKey\" value=\"«#»\"/> run --api-key «#»",
        "the public key is #, cache key: #, <key>#</key>, name: BUILD\nvalue: #",
        "secret := `«#»`",
        "https://example.org/?api_key=«#»&page=2",
        "{key: '#', public_key: '#', cacheKey: '#', sha256: '#', next_page_token: '#'}",
        "api_key = os.environ['OPENAI_API_KEY']; secret = load_secret_from_v2_store()",
        "private_key: Ed25519PrivateKey, SIGNING_KEY=/etc/keys/2027/signing.pem",
        "const ENCRYPTION_KEY: X509HardwareKeyUsageFlags = 2;",
    ];
    assert_finds(Kind::ApiKey, &keys.map(|case| case.replace('#', &key)));
    assert_finds(
        Kind::Password,
        &[
            "DB_PASSWORD=«Tr0ub4dor»\n",
            "password: \"«c0rrect-h0rse»\"",
            "password: postgres\npassword = user_password2\nPASSWORD=${DB_PASSWORD_2}",
            "label(\"Password:\"),B?Pe.create(\"code\")",
            "password = getPassword2(user); password: Option<Utf8String>,",
        ],
    );
}

#[test]
fn a_generated_secret_may_have_punctuation() {
    let cases = [
        "API_SECRET=\"«~»\"",
        "SECRET_KEY = '«django-insecure-~$(a%(1»'",
        "SECRET_KEY=«~»\n",
        "token = \"[a-z0-9]+@[a-z0-9]*#1\"; secret = \"${A1}@${B2}#${C3}$x\"",
    ];
    assert_finds(Kind::ApiKey, &cases.map(|case| case.replace('~', "k#9v!x2@q7$w+e4r(t6y)u8i")));
}

#[test]
fn secrets_are_known_by_their_place() {
    let passwords = [
        "- name: DB_PASSWORD\n  value: «#»\n- name: DB_HOST\n  value: Postgres16db",
        "  7\t- name: DB_PASSWORD\n  8\t  value: \"«#»\"",
        r#"{"name": "DB_PASSWORD", "value": "«#»"} name: DB_PASSWORD\n  value: «#»"#,
        "<password>«#»</password><a:Password type=\"x\">\n «#»\n</a:Password>",
        "<password><![CDATA[«#»]]></password><password>${env.PASSWORD2}</password>",
        "curl -s -u admin:«#» x; curl --user '«admin:admin»' x; curl -u \"$USER:$PASS\" x",
        "docker run -u 1000:1000 x",
        "mysql -u root -p«#» db; tool --password «#»",
        "machine x login bob password «#»\nmachine y\n  login bob\n  password «#»\n",
        "my password is «#». The password is base64-encoded",
        "密码是«#»，谢谢",
    ];
    assert_finds(Kind::Password, &passwords.map(|case| case.replace('#', "Xk29mfQz7")));
    let tokens = [
        "https://hooks.slack.com/«services/T0A1B2C3D/B0A1B2C3D/#»",
        "https://discord.com/api/webhooks/«123456789012345678/#»?wait=true",
        "https://hooks.slack.com/services/T00000000/B00000000/XXXXXXXXXXXXXXXXXXXXXXXX",
        r#"{"auth": "«Ym9iOmh1bnRlcjI=»", "auth": "authenticated"} _auth=«Ym9iOmh1bnRlcjI=»"#,
    ];
    assert_finds(Kind::Token, &tokens.map(|case| case.replace('#', &random(24))));
}

#[test]
fn a_common_password_in_a_url_takes_its_user_along() {
    let logins = [
        "app:«Tr0ub4dor»",
        "app:«p@ssW0rd!»",
        "«postgres:postgres»",
        "«root:admin»",
        "app:«Xk2/9mfQz7»",
        "app:«/Xk29m/fQz7»",
        "app:${PASSWORD}",
        "app:$PASSWORD",
        "app:<password>",
        "%s:%s",
        "app:****",
        "user:password",
        "app:",
    ];
    assert_finds(Kind::Password, &logins.map(|login| format!("db://{login}@db.example.org:1/x")));
    assert_finds(
        Kind::Password,
        &["redis://«:admin@»cache", "http://localhost:80/a@b", "http://host:8080/pkg/Xk29mfQz7@1"],
    );
}

#[test]
fn private_keys_are_found_however_they_are_shown() {
    let marker = |word: &str| format!("-----{word} RSA PRIVATE {}-----", "KEY");
    let cases = [
        "key:\n«<\n#\n#\n~\n>»\nmore",
        r#"{"private_key": "«<\n#\n#\n~\n>»\n"}"#,
        "KEY=«< # # ~ >»",
        "     1\t<\n     2\t«#»\n     3\t«#»\n     4\t«~»\n     5\t>",
        "1→<\n2→«#»\n3→«~»\n4→>",
        "key: |\n  <\n  «#»\n  «~»\n  >",
        "\"<\\n\" +\n\"«#»\\n\" +\n\"«~»\\n\" +\n\">\"",
        "<\nProc-Type: 4,ENCRYPTED\n\n«#»\n«#»\n>",
        "<\n«#»\n«~»... (cut short)",
        "«#»\n«~»\n>",
        "if line == \"<\" { inside = true } else if line == \">\" { break }",
        "<\n...\n>",
    ];
    let expand = |case: &str| {
        let case = case.replace('<', &marker("BEGIN")).replace('>', &marker("END"));
        case.replace('#', &random(64)).replace('~', &format!("{}==", random(10)))
    };
    assert_finds(Kind::PrivateKey, &cases.map(expand));
    let public =
        cases.map(|case| expand(case).replace("PRIVATE", "PUBLIC").replace(['«', '»'], ""));
    assert_finds(Kind::PrivateKey, &public);
}
