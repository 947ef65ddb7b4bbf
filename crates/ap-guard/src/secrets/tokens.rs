//! Tokens whose issuers give them a prefix so that scanners can know them.

use std::ops::RangeInclusive;

use super::{Found, is_made_up, looks_random, runs};

/// No token is shorter, so most words are passed over without a look at the rules.
const MIN_LENGTH: usize = 20;
const MAX_BODY: usize = 2048;

/// Printed in their issuers' documentation, with nothing in them that says so.
const DOCUMENTED_BODIES: &[&str] =
    &["16C7e42F292c6912E7710c838347Ae178B4a", "4eC39HqLyjWDarjtT1zdp7dc"];

struct Rule {
    kind: &'static str,
    prefixes: &'static [&'static str],
    /// What the body may hold beside letters and digits.
    punctuation: &'static str,
    length: RangeInclusive<usize>,
    /// False for shapes that are often public or harmless, which are only masked.
    certain: bool,
}

const fn rule(
    kind: &'static str,
    prefixes: &'static [&'static str],
    punctuation: &'static str,
    length: RangeInclusive<usize>,
) -> Rule {
    Rule { kind, prefixes, punctuation, length, certain: true }
}

const RULES: &[Rule] = &[
    rule("an AWS access key", &["AKIA", "ASIA"], "", 16..=16),
    rule("a GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], "", 36..=255),
    rule("a GitHub token", &["github_pat_"], "_", 60..=255),
    rule("a GitLab token", &["glpat-", "gldt-", "glrt-", "glptt-"], "_-", 20..=255),
    rule("an Anthropic key", &["sk-ant-"], "_-", 32..=255),
    rule("an OpenAI key", &["sk-proj-", "sk-svcacct-", "sk-admin-"], "_-", 32..=255),
    rule("an OpenRouter key", &["sk-or-v1-"], "", 64..=64),
    rule("an API key", &["sk-"], "", 32..=64),
    rule("a Groq key", &["gsk_"], "", 52..=52),
    rule("an xAI key", &["xai-"], "", 80..=80),
    rule("a Hugging Face token", &["hf_"], "", 34..=40),
    rule("a Slack token", &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-"], "-", 24..=255),
    rule("a Stripe key", &["sk_live_", "rk_live_"], "", 20..=255),
    rule("a Google client secret", &["GOCSPX-"], "_-", 28..=28),
    rule("a Google access token", &["ya29."], "_-.", 60..=MAX_BODY),
    rule("an npm token", &["npm_"], "", 36..=36),
    rule("a PyPI token", &["pypi-AgE"], "_-", 60..=MAX_BODY),
    rule("a RubyGems key", &["rubygems_"], "", 48..=48),
    rule("a Docker Hub token", &["dckr_pat_"], "_-", 27..=64),
    rule("a SendGrid key", &["SG."], "_-.", 66..=66),
    rule("a DigitalOcean token", &["dop_v1_", "doo_v1_", "dor_v1_"], "", 64..=64),
    rule("a Shopify token", &["shpat_", "shpca_", "shppa_", "shpss_"], "", 32..=32),
    rule("a Vault token", &["hvs.", "hvb."], "_-", 24..=MAX_BODY),
    rule("a Linear key", &["lin_api_"], "", 40..=40),
    rule("a Tailscale key", &["tskey-"], "-", 32..=255),
    rule("an age key", &["AGE-SECRET-KEY-1"], "", 58..=58),
    Rule { certain: false, ..rule("a Google API key", &["AIza"], "_-", 35..=35) },
    Rule { certain: false, ..rule("a Stripe key", &["sk_test_", "whsec_"], "", 20..=255) },
    Rule { certain: false, ..rule("a web token", &["eyJhbGci"], "_-.", 60..=MAX_BODY) },
];

/// For each pair of ASCII bytes, whether a prefix starts with it.
const OPENINGS: [u128; 128] = {
    let mut table = [0; 128];
    let mut rule = 0;
    while rule < RULES.len() {
        let mut prefix = 0;
        while prefix < RULES[rule].prefixes.len() {
            let bytes = RULES[rule].prefixes[prefix].as_bytes();
            table[bytes[0] as usize] |= 1 << bytes[1];
            prefix += 1;
        }
        rule += 1;
    }
    table
};

pub(super) fn find(text: &str) -> Vec<Found> {
    let bytes = text.as_bytes();
    let words =
        runs(text, |byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.'));
    let mut found: Vec<Found> = Vec::new();
    for word in words.filter(|word| word.len() >= MIN_LENGTH) {
        for at in word.start..=word.end - MIN_LENGTH {
            let opens = OPENINGS[usize::from(bytes[at])] >> bytes[at + 1] & 1 == 1;
            if opens && found.last().is_none_or(|last| last.range.end <= at) {
                found.extend(RULES.iter().find_map(|rule| rule.match_at(text, at)));
            }
        }
    }
    found
}

impl Rule {
    fn match_at(&self, text: &str, at: usize) -> Option<Found> {
        let rest = self.prefixes.iter().find_map(|prefix| text[at..].strip_prefix(prefix))?;
        let in_body =
            |byte: &u8| byte.is_ascii_alphanumeric() || self.punctuation.as_bytes().contains(byte);
        let length = rest.bytes().take(self.length.end() + 2).take_while(in_body).count();
        let body = rest[..length].trim_end_matches('.');
        if !self.length.contains(&body.len()) || !is_generated(body) {
            return None;
        }
        // A match inside a word may be chance, or follow a colour code or an escaped newline.
        let starts_word = !text[..at].ends_with(|c: char| c.is_ascii_alphanumeric());
        let real = !is_made_up(body) && !DOCUMENTED_BODIES.contains(&body);
        let end = text.len() - rest.len() + body.len();
        Some(Found {
            range: at..end,
            kind: self.kind,
            certain: self.certain && starts_word && real,
        })
    }
}

/// Tells a token's body from a name such as `hf_…` or a filler such as `AAAA…`.
fn is_generated(body: &str) -> bool {
    let distinct = body.bytes().fold(0_u128, |seen, byte| seen | 1 << byte).count_ones();
    let has = |class: fn(&u8) -> bool| body.as_bytes().iter().any(class);
    let mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    let capitals = body.bytes().all(|byte| byte.is_ascii_uppercase());
    distinct >= 8 && (mixed || capitals || looks_random(body))
}
