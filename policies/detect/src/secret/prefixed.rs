//! Keys and tokens that their issuers mark with a prefix.

use std::ops::Range;
use std::sync::LazyLock;

use super::{has_digit_and_letter, is_identifier, is_stand_in, looks_random};
use crate::Kind::{self, ApiKey, Token};
use crate::scanning::{is_word_byte, run, starts_word};

/// The length of the shortest key, prefix included.
const SHORTEST: usize = 18;

/// A kind, the least that follows the prefix, and the prefixes.
const PREFIXES: &[(Kind, usize, &[&str])] = &[
    (
        ApiKey,
        12,
        &["sk-ant-", "sk-proj-", "sk-or-", "sk_live_", "sk_test_", "rk_live_", "rk_test_"],
    ),
    (ApiKey, 16, &["sk-", "whsec_", "GOCSPX-", "sb_secret_", "tvly-", "lin_api_", "lsv2_"]),
    (ApiKey, 30, &["AIza", "gsk_", "xai-", "pplx-", "nvapi-", "r8_", "SG.", "AGE-SECRET-KEY-"]),
    (Token, 16, &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "glrt-"]),
    (Token, 16, &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-", "dckr_pat_", "hvs."]),
    (Token, 30, &["npm_", "pypi-", "hf_", "dop_v1_", "shpat_", "shpss_", "ya29.", "dapi", "ntn_"]),
    (Token, 30, &["glsa_", "sntrys_", "sbp_", "ATATT", "PMAK-", "sq0atp-", "figd_", "rubygems_"]),
    (Token, 60, &["CfDJ8", "sl.", "sk."]),
    (
        ApiKey,
        16,
        &[
            "tskey-",
            "sk-svcacct-",
            "sk-admin-",
            "xkeysib-",
            "NRAK-",
            "sq0csp-",
            "phx_",
            "pcsk_",
            "FLWSECK-",
            "LTAI",
        ],
    ),
    (
        ApiKey,
        30,
        &[
            "csk-", "fw_", "rnd_", "re_", "pa-", "jina_", "tgp_v1_", "HRKU-", "ABSK", "rpa_",
            "napi_",
        ],
    ),
    (
        Token,
        16,
        &[
            "gldt-",
            "glptt-",
            "glcbt-",
            "glft-",
            "glagent-",
            "gloas-",
            "xoxe-",
            "xoxe.",
            "xoxc-",
            "hvb.",
            "hvr.",
            "dckr_oat_",
        ],
    ),
    (
        Token,
        30,
        &[
            "dp.", "pul-", "doo_v1_", "dor_v1_", "shpca_", "shppa_", "sntryu_", "glc_", "nfp_",
            "bkua_", "CCIPAT_", "squ_", "sqp_",
        ],
    ),
    (
        Token,
        30,
        &[
            "pscale_tkn_",
            "pscale_pw_",
            "ops_",
            "fo1_",
            "fm2_",
            "vcp_",
            "dt0c01.",
            "CFPAT-",
            "ATBB",
            "ATCTT",
            "pat-na1-",
            "pat-eu1-",
        ],
    ),
    (
        Token,
        30,
        &[
            "AKCp",
            "cmVmdGtu",
            "secret_",
            "lin_oauth_",
            "pnu_",
            "rdme_",
            "sgp_",
            "tfp_",
            "wandb_v1_",
            "oy2",
        ],
    ),
];

pub fn scan(text: &str, found: &mut dyn FnMut(Kind, Range<usize>)) {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let openers = &*OPENERS;
    let opens_prefix = |pair: &[u8]| {
        (pair[0] | pair[1]).is_ascii()
            && openers[usize::from(pair[0])][usize::from(pair[1] / 32)] >> (pair[1] % 32) & 1 == 1
    };
    while let Some(skip) = bytes[at..].windows(2).position(opens_prefix) {
        at += skip;
        let is_start = starts_word(bytes, at) && (at == 0 || bytes[at - 1] != b'-');
        match is_start.then(|| read(&text[at..])).flatten() {
            Some((kind, length)) => {
                if let Some(kind) = kind {
                    found(kind, at..at + length);
                }
                at += length;
            }
            None => at += 1,
        }
    }
}

/// For each ASCII character, one bit for each character that follows it at the start of a prefix.
static OPENERS: LazyLock<[[u32; 4]; 128]> = LazyLock::new(|| {
    let mut openers = [[0; 4]; 128];
    let listed = PREFIXES.iter().flat_map(|(.., prefixes)| *prefixes);
    for pair in listed.chain(&["eyJ", "AKIA", "ASIA"]).map(|prefix| prefix.as_bytes()) {
        openers[usize::from(pair[0])][usize::from(pair[1] / 32)] |= 1 << (pair[1] % 32);
    }
    openers
});

/// If the text starts with a prefix: the kind, if it is a secret, and how many bytes were read.
fn read(text: &str) -> Option<(Option<Kind>, usize)> {
    let word = |dots: bool| {
        let length = run(text.as_bytes(), |b| is_word_byte(b) || b == b'-' || dots && b == b'.');
        text[..length].trim_end_matches('.')
    };
    if text.starts_with("eyJ") {
        let token = word(true);
        let is_jwt = token.len() >= 30 && token.split('.').count() >= 3;
        return Some((is_jwt.then_some(Token), token.len()));
    }
    if text.starts_with("AKIA") || text.starts_with("ASIA") {
        let key = word(false).trim_end_matches('_');
        let is_aws = key.len() == 20 && key.bytes().all(|b| matches!(b, b'A'..=b'Z' | b'0'..=b'9'));
        return Some(((is_aws && !is_stand_in(key)).then_some(ApiKey), key.len()));
    }
    if !text.as_bytes().get(..SHORTEST)?.iter().all(|b| is_word_byte(*b) || b"-.".contains(b)) {
        return None;
    }
    let (kind, least, prefix) = PREFIXES.iter().find_map(|(kind, least, prefixes)| {
        Some((*kind, *least, *prefixes.iter().find(|prefix| text.starts_with(**prefix))?))
    })?;
    let key = word(prefix.ends_with('.'));
    let rest = key.get(prefix.len()..).unwrap_or_default();
    let is_unbroken = rest.split(['-', '_', '.']).any(|part| part.len() >= 20);
    // As in `sk-1234-fix-login`.
    let is_branch = prefix == "sk-"
        && rest.split('-').next().is_some_and(|it| it.parse::<u32>().is_ok())
        && is_identifier(rest);
    // A short prefix also starts names, as in `npm_config_` and `hf_hub_`.
    let is_opaque = looks_random(rest) && (least < 30 || !is_identifier(rest))
        || is_unbroken && !prefix.ends_with(['.', 'i']) && !is_identifier(rest)
        || has_digit_and_letter(rest) && least < 30 && !is_branch;
    // A long random key spells one of the marks of a stand-in now and then.
    let is_secret = rest.len() >= least && is_opaque && (looks_random(rest) || !is_stand_in(rest));
    Some((is_secret.then_some(kind), key.len()))
}
