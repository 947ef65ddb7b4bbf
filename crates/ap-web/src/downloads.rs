//! Files that are served as they are: a version of a changed file, and the Auditor's evidence.
//!
//! Agents wrote them, so each is served as a plain picture or as text, and never as a page.

use std::fs;

use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};

use crate::app::View;
use crate::comparison::TEXT_BYTES;
use crate::error::Problem;

const TEXT: &str = "text/plain; charset=utf-8";

pub fn is_named_as_picture(name: &str) -> bool {
    let ending = name.rsplit('.').next().unwrap_or_default().to_lowercase();
    ["png", "jpg", "jpeg", "gif", "webp"].contains(&ending.as_str())
}

fn picture_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        _ if bytes.starts_with(b"GIF87a") || bytes.starts_with(b"GIF89a") => Some("image/gif"),
        _ if bytes.get(8..15) == Some(b"WEBPVP8") => Some("image/webp"),
        _ => None,
    }
}

pub fn is_object_id(name: &str) -> bool {
    matches!(name.len(), 40 | 64) && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub fn blob(view: &View, id: &str) -> Result<Response, Problem> {
    let missing = || Problem::missing(&format!("file of at most {}", ap_ops::Size(TEXT_BYTES)));
    if !is_object_id(id) {
        return Err(missing());
    }
    let read = view.project.repository()?.read_blobs(&[id], TEXT_BYTES);
    let found = read.map_err(ap_store::Error::from)?.pop().flatten();
    let bytes = found.and_then(|blob| blob.contents).ok_or_else(missing)?;
    if let Some(kind) = picture_type(&bytes) {
        return Ok(([(CONTENT_TYPE, kind)], bytes).into_response());
    }
    let masked = view.project.texts(&[id], TEXT_BYTES)?.pop().flatten().ok_or_else(missing)?;
    Ok(([(CONTENT_TYPE, TEXT)], masked).into_response())
}

/// The name is looked up in the run's state. Its secrets were masked when it was kept.
pub fn evidence(view: &View, name: &str) -> Result<Response, Problem> {
    let read = || {
        let name = view.run().ending.evidence.iter().find(|kept| *kept == name)?;
        let in_project = view.folder.logs().strip_prefix(view.project.root()).ok()?.to_owned();
        let logs = view.project.root().canonicalize().ok()?.join(in_project);
        // A stranger's repository may bring a state of its own, and links.
        fs::read(logs.join(name).canonicalize().ok().filter(|real| real.starts_with(&logs))?).ok()
    };
    let bytes = read().ok_or_else(|| Problem::missing("file of evidence"))?;
    let other = if bytes.contains(&0) { "application/octet-stream" } else { TEXT };
    Ok(([(CONTENT_TYPE, picture_type(&bytes).unwrap_or(other))], bytes).into_response())
}
