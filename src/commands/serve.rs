//! `ap serve`: the dashboard.

use anyhow::Result;
use ap_web::{DEFAULT_PORT, Dashboard, Error};
use qrcode::QrCode;
use qrcode::render::unicode::Dense1x2;

use super::Context;
use crate::exit::{Exit, refusal};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The port to listen on; 0 takes a free one
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PORT)]
    port: u16,
    /// Listen here, such as on 0.0.0.0, and print a QR code for a phone [default: 127.0.0.1]
    #[arg(long, value_name = "H")]
    host: Option<String>,
}

pub fn run(Context { home, .. }: &Context, Args { port, host }: Args) -> Result<Exit> {
    let bound = Dashboard::bind(home, host.as_deref().unwrap_or("127.0.0.1"), port);
    let dashboard = bound.map_err(|error| match error {
        Error::AlreadyOpen(_) | Error::Listen { .. } | Error::Config(_) => refusal(error),
        _ => error.into(),
    })?;
    terminal::say(format!("The dashboard is at {}", dashboard.link()));
    if let Some(link) = dashboard.public_link() {
        terminal::say(format!("From elsewhere it is at {link}"));
    }
    if let Some(link) = dashboard.public_link().or(host.map(|_| dashboard.link())) {
        terminal::say(qr_code(link)?);
    }
    if !dashboard.is_local() {
        terminal::note("This is plain HTTP; on a network that you do not trust, use a tunnel.");
    }
    terminal::say("Whoever has the link can steer your runs. Ctrl-C closes it; runs go on.");
    dashboard.serve()?;
    Ok(Exit::Done)
}

/// Drawn for light text on a dark terminal. Phones also read it inverted.
fn qr_code(link: &str) -> Result<String> {
    let code = QrCode::new(link)?;
    Ok(code.render().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build())
}
