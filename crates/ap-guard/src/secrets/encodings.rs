//! The forms that a secret takes in a URL, an `Authorization` header or a Kubernetes manifest.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

/// A shorter value has forms that occur in encoded data by chance.
const SHORTEST: usize = 8;

pub(super) fn of(value: &str) -> Vec<String> {
    if value.len() < SHORTEST {
        return Vec::new();
    }
    let hex = value.bytes().map(|byte| format!("{byte:02x}")).collect();
    let in_url = value.bytes().map(|byte| match byte {
        b'-' | b'.' | b'_' | b'~' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    });
    let mut forms = vec![hex, in_url.collect()];
    forms.extend((0..3).map(|offset| in_base64(value, offset)));
    forms.retain(|form| form != value);
    forms
}

/// Base64 encodes three bytes at a time, so a value within a longer text has one form for each
/// `offset`. The characters at either end depend on its neighbours too, and are left out.
fn in_base64(value: &str, offset: usize) -> String {
    let encoded = STANDARD_NO_PAD.encode([&[0; 2][..offset], value.as_bytes()].concat());
    encoded[(offset * 8).div_ceil(6)..(offset + value.len()) * 8 / 6].to_owned()
}
