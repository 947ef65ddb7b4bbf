//! Which address gives which page. A form is posted to the page that it is on.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, LazyLock};

use axum::extract::{Form, Path, Query, State};
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{MethodRouter, get};
use axum::{Router, middleware};

use crate::actions::Submission;
use crate::app::{App, View};
use crate::error::Problem;
use crate::guard::{self, Guard};
use crate::pages::{self, Address, Page, Params};
use crate::watch::{self, Watched};

const STYLE: &str = concat!(
    include_str!("../assets/style/base.css"),
    include_str!("../assets/style/controls.css"),
    include_str!("../assets/style/lists.css"),
    include_str!("../assets/style/text.css"),
    include_str!("../assets/style/pictures.css"),
    include_str!("../assets/style/narrow.css"),
);
const SCRIPT: &str = "text/javascript; charset=utf-8";
const ASSETS: [(&str, &str, &str); 7] = [
    ("style.css", "text/css; charset=utf-8", STYLE),
    ("page.js", SCRIPT, include_str!("../assets/page.js")),
    ("morph.js", SCRIPT, include_str!("../assets/morph.js")),
    ("drafts.js", SCRIPT, include_str!("../assets/drafts.js")),
    ("clocks.js", SCRIPT, include_str!("../assets/clocks.js")),
    ("root.js", SCRIPT, include_str!("../assets/root.js")),
    ("icon.svg", "image/svg+xml", include_str!("../assets/icon.svg")),
];

/// Named after what is in it, so that browsers may keep the assets for good.
pub static ASSET_FOLDER: LazyLock<String> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    ASSETS.hash(&mut hasher);
    format!("/assets/{:x}", hasher.finish())
});

type Draw = fn(&App, &View, &Params) -> Result<Page, Problem>;

pub fn router(app: Arc<App>, guard: Arc<Guard>) -> Router {
    let at = |path: &str| format!("{}{path}", app.root);
    Router::new()
        .route(&at("/"), get(overview))
        .route(&at("/p/{key}"), of_run(pages::tasks))
        .route(&at("/p/{key}/timeline"), of_run(pages::timeline))
        .route(&at("/p/{key}/cost"), of_run(pages::cost))
        .route(&at("/p/{key}/notes"), of_run(pages::notes))
        .route(&at("/p/{key}/report"), of_run(pages::report))
        .route(&at("/p/{key}/runs"), of_run(pages::runs))
        .route(&at("/p/{key}/log"), of_run(pages::log))
        .route(&at("/p/{key}/t/{task}"), of_run(pages::task))
        .route(&at("/p/{key}/t/{task}/diff"), of_run(pages::diff))
        .route(&at("/events"), get(watch::events))
        .fallback(async |State(app): State<Arc<App>>| explain(&app, &Problem::missing("page")))
        .layer(middleware::from_fn_with_state(Arc::clone(&guard), guard::require_sign_in))
        // The page that asks for the token needs its style sheet, so this route comes after.
        .route("/assets/{version}/{name}", get(asset))
        .layer(middleware::from_fn_with_state(guard, guard::check))
        .with_state(app)
}

async fn overview(State(app): State<Arc<App>>) -> Response {
    live_page(app, Watched::default(), pages::overview).await
}

fn of_run(draw: Draw) -> MethodRouter<Arc<App>> {
    let show = move |State(app), Path(Address { key, task }), Query(params): Query<Params>| {
        let params = Params { task, ..params };
        let watched = Watched { project: Some(key.clone()), log: params.name.clone() };
        live_page(app, watched, move |app| {
            let view = app.view(&app.project(&key)?, params.run.as_deref())?;
            Ok(pages::with_wake_up_warning(app, &view, draw(app, &view, &params)?))
        })
    };
    get(show).post(submit)
}

/// A problem is live too, and gives way to the page once it is mended.
async fn live_page(
    app: Arc<App>,
    watched: Watched,
    draw: impl FnOnce(&App) -> Result<Page, Problem> + Send + 'static,
) -> Response {
    off_the_event_loop(app, move |app| {
        // Taken first, so that a change during the drawing leaves the page out of date.
        let version = watched.version(app);
        let page = draw(app).unwrap_or_else(|problem| pages::problem(&app.root, &problem));
        page.respond(&app.root, Some((&watched, &version)))
    })
    .await
}

async fn submit(State(app): State<Arc<App>>, uri: Uri, Form(form): Form<Submission>) -> Response {
    let back = uri.path_and_query().map_or("/", |back| back.as_str()).to_owned();
    off_the_event_loop(app, move |app| match form.carry_out(app) {
        Ok(()) => Redirect::to(&back).into_response(),
        Err(problem) => pages::refusal(&problem, &form.typed(), &back).respond(&app.root, None),
    })
    .await
}

async fn off_the_event_loop(
    app: Arc<App>,
    work: impl FnOnce(&App) -> Response + Send + 'static,
) -> Response {
    let shared = Arc::clone(&app);
    tokio::task::spawn_blocking(move || work(&shared)).await.unwrap_or_else(|error| {
        let text = format!("ap itself failed ({error}); please report it");
        explain(&app, &Problem::new(StatusCode::INTERNAL_SERVER_ERROR, text))
    })
}

fn explain(app: &App, problem: &Problem) -> Response {
    pages::problem(&app.root, problem).respond(&app.root, None)
}

/// Anyone may ask for these, so no answer holds the root.
async fn asset(Path((_, name)): Path<(String, String)>) -> Result<Response, StatusCode> {
    let found = ASSETS.into_iter().find(|(known, ..)| *known == name);
    let (_, kind, text) = found.ok_or(StatusCode::NOT_FOUND)?;
    let keep = "private, max-age=31536000, immutable";
    Ok(([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, keep)], text).into_response())
}
