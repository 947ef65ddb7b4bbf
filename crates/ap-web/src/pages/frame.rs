//! What surrounds every page.

use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};

use crate::links;
use crate::routes::ASSET_FOLDER;
use crate::watch::Watched;
use crate::widgets::standing::{Drawn, TONES};

pub struct Page {
    pub status: StatusCode,
    pub title: String,
    /// The pages above this one, each as its name and its address.
    pub trail: Vec<(String, String)>,
    pub body: Markup,
}

impl Page {
    pub fn new(title: impl Into<String>, body: Markup) -> Self {
        Self { status: StatusCode::OK, title: title.into(), trail: Vec::new(), body }
    }

    /// `root` is the secret path, or empty for a visitor who must not learn it.
    ///
    /// `live` is what the page shows and its version, if it should keep itself up to date.
    pub fn respond(self, root: &str, live: Option<(&Watched, &str)>) -> Response {
        let asset = |name: &str| format!("{}/{name}", *ASSET_FOLDER);
        let (watched, version) = live.unzip();
        let events = watched.map(|watched| links::events(root, watched));
        let document = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport"
                        content="width=device-width, initial-scale=1, viewport-fit=cover";
                    meta name="color-scheme" content="light dark";
                    title { (self.title) " · Autopilot" }
                    link rel="icon" href=(asset("icon.svg"));
                    link rel="stylesheet" href=(asset("style.css"));
                    script type="module" src=(asset("page.js")) {}
                }
                body {
                    a.skip href="#content" { "Skip to the content" }
                    (icons())
                    p #offline role="status" hidden {
                        "Not connected. This page may be out of date."
                    }
                    div #page data-root=(root) data-events=[events] data-version=[version] {
                        nav.trail aria-label="Breadcrumb" {
                            a.home href={ (root) "/" } {
                                img src=(asset("icon.svg")) alt=""; "Autopilot"
                            }
                            @for (name, link) in &self.trail { a href=(link) { (name) } }
                        }
                        main #content { (self.body) }
                    }
                    div #messages aria-live="polite" {}
                }
            }
        };
        // Control characters and marks that reorder text could disguise a command in a plan.
        let is_disguise = |c: char| !matches!(c, '\n' | '\r') && !ap_guard::is_harmless(c);
        (self.status, Html(document.0.replace(is_disguise, "\u{fffd}"))).into_response()
    }
}

fn icons() -> Markup {
    html! {
        svg.symbols aria-hidden="true" {
            @for tone in TONES {
                symbol #{ "icon-" (tone.class()) } viewBox="0 0 16 16" {
                    circle cx="8" cy="8" r="6.9" {}
                    path d=(tone.shape()) {}
                }
            }
        }
    }
}
