//! JSON files that `ap` keeps. Each begins with the version of its format.

use std::fs;
use std::path::Path;

use ap_files::durable;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{At, Error, Result, if_present};

/// The contents of a stored file.
pub trait Stored {
    /// Raise it whenever an older `ap` could drop or misread a field. The type must go on reading
    /// every earlier format.
    const FORMAT: u32 = 1;
}

#[derive(Serialize)]
pub struct Versioned<'a, T> {
    format: u32,
    #[serde(flatten)]
    contents: &'a T,
}

#[derive(Deserialize)]
struct Version {
    format: u32,
}

pub fn versioned<T: Stored>(contents: &T) -> Versioned<'_, T> {
    Versioned { format: T::FORMAT, contents }
}

/// `None` if there is no such file. `way_out` tells the user what to do about a damaged one.
pub fn read<T: Stored + DeserializeOwned>(
    path: &Path,
    way_out: impl Fn() -> String,
) -> Result<Option<T>> {
    let Some(bytes) = if_present(fs::read(path)).at(path)? else { return Ok(None) };
    let damaged = |error: serde_json::Error| Error::Damaged {
        path: path.into(),
        cause: error.to_string(),
        way_out: way_out(),
    };
    let Version { format } = serde_json::from_slice(&bytes).map_err(damaged)?;
    if format > T::FORMAT {
        return Err(Error::TooNew { path: path.into(), format });
    }
    serde_json::from_slice(&bytes).map(Some).map_err(damaged)
}

/// Survives a power cut.
pub fn write(path: &Path, contents: &(impl Stored + Serialize)) -> Result<()> {
    durable::write(path, &encode(path, contents)?).at(path)
}

/// Survives the death of this process, but is not worth a wait for the disk. One writer only.
pub fn write_lightly(path: &Path, contents: &(impl Stored + Serialize)) -> Result<()> {
    let draft = path.with_extension("new");
    fs::write(&draft, encode(path, contents)?).and_then(|()| fs::rename(&draft, path)).at(path)
}

fn encode(path: &Path, contents: &(impl Stored + Serialize)) -> Result<Vec<u8>> {
    serde_json::to_vec_pretty(&versioned(contents)).map_err(std::io::Error::from).at(path)
}
