//! A digest that stays the same across releases, for names and fingerprints.

/// In hexadecimal. Where one part ends and the next begins counts too.
pub fn of(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hasher = sha1_smol::Sha1::new();
    for part in parts {
        hasher.update(part.as_ref());
        hasher.update(&[0]);
    }
    hasher.digest().to_string()
}
