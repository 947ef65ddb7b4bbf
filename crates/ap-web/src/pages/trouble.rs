//! The pages that stand in for another.

use axum::http::{StatusCode, Uri};
use axum::response::Response;
use maud::{Markup, html};

use super::Page;
use crate::error::Problem;
use crate::widgets::words::sentence;

pub fn problem(root: &str, problem: &Problem) -> Page {
    let heading = match problem.status {
        StatusCode::NOT_FOUND => "Nothing here",
        StatusCode::FORBIDDEN => "Refused",
        _ => "This cannot be shown",
    };
    explain(problem, heading, html! { a.button href={ (root) "/" } { "All projects" } })
}

/// Without JavaScript the form is gone by now, so its text is handed back.
pub fn refusal(problem: &Problem, typed: &str, back: &str) -> Page {
    let way_out = html! {
        @if !typed.is_empty() { label { "What you wrote" textarea readonly rows="4" { (typed) } } }
        a.button href=(back) { "Go back" }
    };
    explain(problem, "That did not work", way_out)
}

/// The form leads back to `address`, whose query it has to repeat.
pub fn locked(had_wrong_token: bool, address: &Uri) -> Response {
    let query = serde_urlencoded::from_str(address.query().unwrap_or_default());
    let query: Vec<(String, String)> = query.unwrap_or_default();
    let start = if had_wrong_token { "That is not the token. " } else { "" };
    let text = format!("{start}Open the link that `ap serve` prints, or paste it here.");
    let form = html! {
        form {
            @for (name, value) in query.iter().filter(|(name, _)| name != "token") {
                input type="hidden" name=(name) value=(value);
            }
            label {
                "Token or link" input type="password" name="token" autocomplete="current-password" required;
            }
            div.buttons { button.primary { "Sign in" } }
        }
    };
    explain(&Problem::new(StatusCode::UNAUTHORIZED, text), "Sign in", form).respond("", None)
}

fn explain(problem: &Problem, heading: &str, way_out: Markup) -> Page {
    let body = html! {
        section.panel.alone {
            h1 { (heading) }
            p #problem { (sentence(&problem.text)) }
            (way_out)
        }
    };
    Page { status: problem.status, ..Page::new(heading, body) }
}
