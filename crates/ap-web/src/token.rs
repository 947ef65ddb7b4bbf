//! The secret that opens the dashboard. It is kept where agents cannot read it.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::DirBuilderExt;

use ap_files::durable;
use ap_store::Home;
use subtle::ConstantTimeEq;

use crate::Error;

const DIGITS: usize = 32;

#[derive(Clone)]
pub(crate) struct Token(String);

impl Token {
    /// The same one at every start, so that browsers stay signed in.
    pub fn load_or_create(home: &Home) -> Result<Self, Error> {
        let folder = home.secrets();
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&folder)
            .map_err(Error::at(&folder))?;
        // Two first starts at once must agree on one token.
        let turn = File::open(&folder).map_err(Error::at(&folder))?;
        turn.lock().map_err(Error::at(&folder))?;

        let path = folder.join("dashboard-token");
        match fs::read_to_string(&path) {
            Ok(text) => Self::parse(text.trim()).ok_or(Error::BadToken(path)),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let token = Self::random()?;
                durable::write(&path, token.0.as_bytes()).map_err(Error::at(&path))?;
                Ok(token)
            }
            Err(error) => Err(Error::at(&path)(error)),
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let sound = text.len() >= DIGITS && text.bytes().all(|byte| byte.is_ascii_alphanumeric());
        sound.then(|| Self(text.into()))
    }

    fn random() -> io::Result<Self> {
        let mut bytes = [0; DIGITS / 2];
        getrandom::fill(&mut bytes).map_err(io::Error::other)?;
        Ok(Self(format!("{:032x}", u128::from_le_bytes(bytes))))
    }

    pub fn accepts(&self, offered: &str) -> bool {
        self.0.as_bytes().ct_eq(offered.as_bytes()).into()
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// The address that signs a browser in.
    pub fn link(&self, base: &str) -> String {
        let base = base.split(['?', '#']).next().unwrap_or(base).trim_end_matches('/');
        format!("{base}/?token={}", self.0)
    }
}
