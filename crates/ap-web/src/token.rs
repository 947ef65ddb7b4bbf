//! The secret that opens the dashboard. It is kept where agents cannot read it.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::DirBuilderExt;

use ap_files::{digest, durable};
use ap_store::Home;
use subtle::ConstantTimeEq;

use crate::Error;

const DIGITS: usize = 40;
/// An earlier `ap` made tokens of this length and put them into a cookie that every port was sent.
const EXPOSED_DIGITS: usize = 32;

#[derive(Clone)]
pub(crate) struct Token(String);

/// What a browser gets in exchange for the token.
///
/// A browser sends a cookie to every port of a host, such as a development server's, but only for
/// addresses under the cookie's path. So the pages live under a path that cannot be guessed.
pub(crate) struct Session {
    /// Such as `/s/3f9c…`.
    pub root: String,
    pub cookie: String,
}

impl Session {
    pub const ROOT_PREFIX: &str = "/s/";

    pub fn accepts(&self, cookie: &str) -> bool {
        is_same(&self.cookie, cookie)
    }
}

fn is_same(secret: &str, offered: &str) -> bool {
    secret.as_bytes().ct_eq(offered.as_bytes()).into()
}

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
            Ok(text) if text.trim().len() == EXPOSED_DIGITS => {}
            Ok(text) => return Self::parse(text.trim()).ok_or(Error::BadToken(path)),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(Error::at(&path)(error)),
        }
        let token = Self::random()?;
        durable::write(&path, token.0.as_bytes()).map_err(Error::at(&path))?;
        Ok(token)
    }

    fn parse(text: &str) -> Option<Self> {
        let sound =
            text.len() > EXPOSED_DIGITS && text.bytes().all(|byte| byte.is_ascii_alphanumeric());
        sound.then(|| Self(text.into()))
    }

    fn random() -> io::Result<Self> {
        let mut bytes = [0; DIGITS / 2];
        getrandom::fill(&mut bytes).map_err(io::Error::other)?;
        Ok(Self(bytes.map(|byte| format!("{byte:02x}")).concat()))
    }

    pub fn accepts(&self, offered: &str) -> bool {
        is_same(&self.0, offered)
    }

    /// Each port has its own, so that a program which later gets a port that the dashboard once
    /// used learns nothing that opens it on another.
    pub fn session(&self, port: u16) -> Session {
        let derive = |purpose: &str| digest::of([purpose, &port.to_string(), &self.0]);
        let root = format!("{}{}", Session::ROOT_PREFIX, &derive("root")[..32]);
        Session { root, cookie: derive("cookie") }
    }

    /// The address that signs a browser in.
    pub fn link(&self, base: &str) -> String {
        let base = base.split(['?', '#']).next().unwrap_or(base).trim_end_matches('/');
        format!("{base}/?token={}", self.0)
    }
}
