//! Images in the form that providers take.

use ap_model::Image;
use base64::prelude::{BASE64_STANDARD, Engine};

/// Providers accept 5 MB of base64, which is this many bytes.
pub(crate) const LARGEST_IMAGE: usize = 3_750_000;

/// Judges by the content, since a provider rejects the whole request if the stated type is wrong.
pub(crate) fn media_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}

pub(crate) fn image(bytes: &[u8]) -> Option<Image> {
    let media_type = media_type(bytes).filter(|_| bytes.len() <= LARGEST_IMAGE)?.into();
    Some(Image { media_type, base64: BASE64_STANDARD.encode(bytes) })
}

/// Returns `None` unless the data is an image that providers accept.
pub(crate) fn image_from_base64(base64: &str) -> Option<Image> {
    image(&BASE64_STANDARD.decode(base64).ok()?)
}
