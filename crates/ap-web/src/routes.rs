//! Which address gives which page. A form is posted to the page that it is on.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, LazyLock};

use ap_files::digest;
use axum::body::Bytes;
use axum::extract::rejection::PathRejection;
use axum::extract::{FromRequest, Path, Query, Request, State};
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{MethodRouter, get};
use axum::{Router, middleware};

use crate::actions::Submission;
use crate::app::{App, View};
use crate::downloads;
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
    include_str!("../assets/style/diff.css"),
    include_str!("../assets/style/review.css"),
    include_str!("../assets/style/afterwards.css"),
);
const SCRIPT: &str = "text/javascript; charset=utf-8";
const ASSETS: &[(&str, &str, &str)] = &[
    ("style.css", "text/css; charset=utf-8", STYLE),
    ("page.js", SCRIPT, include_str!("../assets/page.js")),
    ("place.js", SCRIPT, include_str!("../assets/place.js")),
    ("search.js", SCRIPT, include_str!("../assets/search.js")),
    ("tails.js", SCRIPT, include_str!("../assets/tails.js")),
    ("morph.js", SCRIPT, include_str!("../assets/morph.js")),
    ("forms.js", SCRIPT, include_str!("../assets/forms.js")),
    ("drafts.js", SCRIPT, include_str!("../assets/drafts.js")),
    ("clocks.js", SCRIPT, include_str!("../assets/clocks.js")),
    ("root.js", SCRIPT, include_str!("../assets/root.js")),
    ("review.js", SCRIPT, include_str!("../assets/review.js")),
    ("diff.js", SCRIPT, include_str!("../assets/diff.js")),
    ("comments.js", SCRIPT, include_str!("../assets/comments.js")),
    ("icon.svg", "image/svg+xml", include_str!("../assets/icon.svg")),
];

/// Named after what is in it, so that browsers may keep the assets for good.
pub static ASSET_FOLDER: LazyLock<String> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    ASSETS.hash(&mut hasher);
    format!("/assets/{:x}", hasher.finish())
});

type Draw = fn(&App, &View, &Params) -> Result<Page, Problem>;

/// Each is found below `/p/KEY/r/RUN`. The same path below `/p/KEY` leads there for the latest run.
const PAGES_OF_A_RUN: &[(&str, Draw)] = &[
    ("", pages::tasks),
    ("/review", pages::review::of_run),
    ("/timeline", pages::timeline),
    ("/cost", pages::cost),
    ("/notes", pages::notes),
    ("/report", pages::report),
    ("/runs", pages::runs),
    ("/log", pages::log),
    ("/t/{task}", pages::task),
    ("/t/{task}/diff", pages::review::of_task),
];

pub fn router(app: Arc<App>, guard: Arc<Guard>) -> Router {
    let at = |path: &str| format!("{}{path}", app.root);
    let of_runs = PAGES_OF_A_RUN.iter().fold(Router::new(), |router, &(path, draw)| {
        router
            .route(&at(&format!("/p/{{key}}/r/{{run}}{path}")), of_run(draw))
            .route(&at(&format!("/p/{{key}}{path}")), of_run(draw))
    });
    of_runs
        .route(&at("/"), get(overview).post(submit))
        .route(&at("/p/{key}/r/{run}/blob"), download(downloads::blob))
        .route(&at("/p/{key}/r/{run}/evidence"), download(downloads::evidence))
        .route(&at("/events"), get(watch::events))
        .fallback(async |State(app): State<Arc<App>>| explain(&app, &Problem::missing("page")))
        .layer(middleware::from_fn_with_state(Arc::clone(&guard), guard::require_sign_in))
        // The page that asks for the token needs its style sheet, so this route comes after.
        .route("/assets/{version}/{name}", get(asset))
        .layer(middleware::from_fn_with_state(guard, guard::check))
        .with_state(app)
}

async fn overview(State(app): State<Arc<App>>) -> Response {
    off_the_event_loop(app, |app| live_page(app, &Watched::default(), || pages::overview(app)))
        .await
}

fn of_run(draw: Draw) -> MethodRouter<Arc<App>> {
    let show = move |State(app), address: Result<Path<Address>, PathRejection>, uri: Uri| {
        off_the_event_loop(app, move |app| match (address, Query::try_from_uri(&uri)) {
            (Ok(Path(address)), Ok(Query(params))) => page_of_run(app, draw, &uri, address, params),
            (Err(cause), _) => explain(app, &Problem::unreadable("address", &cause)),
            (_, Err(cause)) => explain(app, &Problem::unreadable("address", &cause)),
        })
    };
    get(show).post(submit)
}

fn page_of_run(app: &App, draw: Draw, uri: &Uri, address: Address, params: Params) -> Response {
    let Address { key, run, task } = address;
    let params = Params { task, ..params };
    let view = || app.view(&app.project(&key)?, run.as_deref().or(params.run.as_deref()));
    if run.is_none()
        && let Ok(view) = view()
    {
        return Redirect::to(&view.links.naming_the_run(uri)).into_response();
    }
    let watched = Watched {
        project: Some(key.clone()),
        run: run.clone(),
        task: params.task.clone(),
        log: params.name.clone(),
    };
    live_page(app, &watched, || {
        let view = view()?;
        Ok(pages::with_wake_up_warning(app, &view, draw(app, &view, &params)?))
    })
}

fn download(read: fn(&View, &str) -> Result<Response, Problem>) -> MethodRouter<Arc<App>> {
    get(move |State(app), Path(Address { key, run, .. }), uri: Uri| {
        off_the_event_loop(app, move |app| {
            let name = Query::<Params>::try_from_uri(&uri).ok().and_then(|query| query.0.name);
            let view = app.project(&key).and_then(|project| app.view(&project, run.as_deref()));
            let file = view.and_then(|view| read(&view, &name.unwrap_or_default()));
            file.unwrap_or_else(|problem| explain(app, &problem))
        })
    })
}

/// A problem is live too, and gives way to the page once it is mended.
fn live_page(
    app: &App,
    watched: &Watched,
    draw: impl FnOnce() -> Result<Page, Problem>,
) -> Response {
    // Taken first, so that a change during the drawing leaves the page out of date.
    let version = watched.version(app);
    let page = draw().unwrap_or_else(|problem| pages::problem(&app.root, &problem));
    page.respond(&app.root, Some((watched, &version)))
}

async fn submit(State(app): State<Arc<App>>, request: Request) -> Response {
    let back = request.uri().path_and_query().map_or("/", |back| back.as_str()).to_owned();
    let (id, form) = match read_form(request).await {
        Ok(read) => read,
        Err(problem) => return explain(&app, &problem),
    };
    off_the_event_loop(app, move |app| {
        match app.submissions.once(&id, || form.carry_out(app, &id)) {
            Ok(()) => Redirect::to(&back).into_response(),
            Err(problem) => pages::refusal(&problem, &form.typed(), &back).respond(&app.root, None),
        }
    })
    .await
}

/// A submission's id is a digest of all its fields. One of them is the form's nonce, so the same
/// words can be sent again on purpose, and words that were changed are never taken for a repeat.
async fn read_form(request: Request) -> Result<(String, Submission), Problem> {
    let body = Bytes::from_request(request, &()).await;
    let body = body.map_err(|cause| Problem::unreadable("form", &cause))?;
    let form = Submission::read(&body);
    Ok((digest::of([&body]), form.map_err(|cause| Problem::unreadable("form", &cause))?))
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
    let found = ASSETS.iter().copied().find(|(known, ..)| *known == name);
    let (_, kind, text) = found.ok_or(StatusCode::NOT_FOUND)?;
    let keep = "private, max-age=31536000, immutable";
    Ok(([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, keep)], text).into_response())
}
