//! A host that answers from a table, pages its lists as the real ones do, and records what it is sent.

use std::collections::HashMap;
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::sync::oneshot;

pub const TOKEN: &str = "made-up-token";
/// Small, so that every list of any length has several pages.
const PAGE: usize = 2;

#[derive(Clone)]
pub enum Answer {
    Json(Value),
    /// A list, which is paged. With a key, each page is an object that has it under that key.
    Pages(Option<&'static str>, Vec<Value>),
    /// The nodes of GitHub's `reviewThreads`, which are paged by a cursor.
    Threads(Vec<Value>),
    Text(String),
    Redirect(String),
    Status(u16),
}

#[derive(Default)]
struct Table {
    answers: HashMap<String, Answer>,
    received: Vec<(String, Value)>,
}

/// Stops when dropped.
pub struct Host {
    pub address: SocketAddr,
    table: Arc<Mutex<Table>>,
    _stop: oneshot::Sender<()>,
}

impl Host {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("loopback has a free port");
        listener.set_nonblocking(true).expect("the socket is open");
        let address = listener.local_addr().expect("the socket is bound");
        let (table, (stop, stopped)) = (Arc::default(), oneshot::channel());
        let app = Router::new().fallback(answer).with_state(Arc::clone(&table));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        std::thread::spawn(move || {
            runtime?.block_on(async {
                let server = axum::serve(tokio::net::TcpListener::from_std(listener)?, app);
                server.with_graceful_shutdown(async { stopped.await.unwrap_or(()) }).await
            })
        });
        Self { address, table, _stop: stop }
    }

    /// `route` is a method and an address with its query, less the paging. GitHub's GraphQL has the
    /// routes `repository` and `threads`.
    pub fn on(&self, route: &str, answer: Answer) {
        self.table.lock().expect("the host has not panicked").answers.insert(route.into(), answer);
    }

    pub fn json(&self, route: &str, value: Value) {
        self.on(route, Answer::Json(value));
    }

    pub fn list(&self, route: &str, items: impl IntoIterator<Item = Value>) {
        self.on(route, Answer::Pages(None, items.into_iter().collect()));
    }

    /// The body of each request that came to `route`.
    pub fn received(&self, route: &str) -> Vec<Value> {
        let table = self.table.lock().expect("the host has not panicked");
        table.received.iter().filter(|it| it.0 == route).map(|it| it.1.clone()).collect()
    }
}

async fn answer(
    State(table): State<Arc<Mutex<Table>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response {
    let header = |name: &str| headers.get(name).and_then(|it| it.to_str().ok()).unwrap_or_default();
    let parameters = uri.query().unwrap_or_default().split('&').filter(|it| !it.is_empty());
    let (paging, query): (Vec<_>, Vec<_>) =
        parameters.partition(|it| it.starts_with("page=") || it.starts_with("per_page="));
    let address = format!("{}?{}", uri.path(), query.join("&"));
    let route = match uri.path() {
        "/graphql" if body.contains("reviewThreads") => "threads".into(),
        "/graphql" => "repository".into(),
        path => format!("{method} {}", if query.is_empty() { path } else { &address }),
    };
    let sent: Value = serde_json::from_str(&body).unwrap_or_default();
    let mut table = table.lock().expect("the host has not panicked");
    table.received.push((route.clone(), sent.clone()));

    let is_known =
        [header("authorization"), header("private-token")].iter().any(|it| it.ends_with(TOKEN));
    let answer = match table.answers.get(&route).cloned() {
        _ if !is_known => Answer::Status(401),
        _ if !body.is_empty() && !header("content-type").contains("json") => Answer::Status(415),
        answer => answer.unwrap_or(Answer::Status(404)),
    };
    match answer {
        Answer::Json(value) => Json(value).into_response(),
        Answer::Text(text) => text.into_response(),
        Answer::Redirect(to) => Redirect::temporary(&to).into_response(),
        Answer::Status(code) => {
            let status = StatusCode::from_u16(code).expect("the test gives a real status");
            (status, Json(json!({"message": status.canonical_reason()}))).into_response()
        }
        Answer::Pages(key, items) => {
            let page = paging.iter().find_map(|it| it.strip_prefix("page=")?.parse().ok());
            let (part, next) = page_of(&items, page.unwrap_or(1));
            let link = next.map(|next| {
                [(
                    "link",
                    format!(r#"<http://{}{address}&page={next}>; rel="next""#, header("host")),
                )]
            });
            (link, Json(key.map_or(json!(part), |key| json!({key: part})))).into_response()
        }
        Answer::Threads(nodes) => {
            let cursor = sent["variables"]["endCursor"].as_str().and_then(|it| it.parse().ok());
            let (part, next) = page_of(&nodes, cursor.unwrap_or(1));
            let info =
                json!({"hasNextPage": next.is_some(), "endCursor": next.map(|it| it.to_string())});
            let threads = json!({"reviewThreads": {"pageInfo": info, "nodes": part}});
            Json(json!({"data": {"repository": {"pullRequest": threads}}})).into_response()
        }
    }
}

/// Also gives the number of the next page, if there is one.
fn page_of(items: &[Value], page: usize) -> (&[Value], Option<usize>) {
    let part = items.chunks(PAGE).nth(page - 1).unwrap_or_default();
    (part, (page * PAGE < items.len()).then_some(page + 1))
}
