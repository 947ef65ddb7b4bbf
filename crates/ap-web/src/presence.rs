//! How [`Home::dashboard_url`] finds a live dashboard: it holds `dashboard.lock`, and
//! `dashboard.json` has its address, without the token.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::sync::Arc;

use ap_files::durable;
use ap_store::Home;
use serde_json::json;

use crate::Error;

/// The dashboard counts as alive until this is dropped.
pub(crate) struct Presence {
    _lock: Arc<File>,
}

impl Presence {
    /// If another dashboard is alive, this one takes its place when it ends.
    pub fn announce(home: &Home, url: String) -> Result<Self, Error> {
        let (lock_path, path) =
            (home.path().join("dashboard.lock"), home.path().join("dashboard.json"));
        let lock = File::options().append(true).create(true).open(&lock_path);
        let lock = Arc::new(lock.map_err(Error::at(&lock_path))?);
        match lock.try_lock() {
            Ok(()) => write(&path, url).map_err(Error::at(&path))?,
            Err(TryLockError::WouldBlock) => {
                let lock = Arc::clone(&lock);
                std::thread::spawn(move || lock.lock().and_then(|()| write(&path, url)));
            }
            Err(TryLockError::Error(error)) => return Err(Error::at(&lock_path)(error)),
        }
        Ok(Self { _lock: lock })
    }
}

fn write(path: &Path, url: String) -> io::Result<()> {
    durable::write(path, json!({"format": 1, "url": url}).to_string().as_bytes())
}
