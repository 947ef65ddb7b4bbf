//! `ap serve`, as a browser without JavaScript meets it.

mod afterwards;
mod closed;
mod links;
mod pages;
mod review;
mod steering;

use std::io::{Read, Write};
use std::net::TcpStream;

use ap_testkit::{Running, Stage};

/// A running dashboard, and a visitor who has signed in to it.
pub struct Site {
    server: Running,
    /// Such as `127.0.0.1:4747`.
    address: String,
    token: String,
    cookie: String,
    /// The secret path under which the pages live.
    root: String,
}

struct Reply {
    status: u16,
    head: String,
    body: String,
}

impl Site {
    pub fn open(stage: &Stage) -> Self {
        Self::open_with(stage, &["--port", "0"])
    }

    fn open_with(stage: &Stage, flags: &[&str]) -> Self {
        let mut server = stage.spawn(&[&["serve"], flags].concat());
        server.wait_for("Ctrl-C");
        let output = server.stdout();
        let link = between(&output[..=output.find('\n').expect("a line")], "http://", "\n");
        let (address, token) = link.split_once("/?token=").expect("a token in the first line");
        let (address, cookie, root) = (address.into(), String::new(), String::new());
        let mut site = Self { server, address, token: token.into(), cookie, root };
        let welcome = site.get(&format!("/?token={token}"));
        site.cookie = between(&welcome.head, "set-cookie: ", ";").into();
        site.root = welcome.header("location").trim_end_matches('/').into();
        site
    }

    /// Like [`Self::send_exactly`], to a path under the root.
    fn send(&self, method: &str, path: &str, changed: &[(&str, &str)], body: &str) -> Reply {
        self.send_exactly(method, &format!("{}{path}", self.root), changed, body)
    }

    /// `changed` replaces the headers that a browser would send; an empty value leaves one out.
    fn send_exactly(
        &self,
        method: &str,
        path: &str,
        changed: &[(&str, &str)],
        body: &str,
    ) -> Reply {
        let origin =
            if method == "POST" { format!("http://{}", self.address) } else { String::new() };
        let usual = [("Host", &*self.address), ("Cookie", &self.cookie), ("Origin", &origin)];
        let kept = usual.iter().filter(|(name, _)| changed.iter().all(|(other, _)| other != name));
        let mut request = format!("{method} {path} HTTP/1.0\r\nContent-Length: {}\r\n", body.len());
        for (name, value) in kept.chain(changed).filter(|(_, value)| !value.is_empty()) {
            request += &format!("{name}: {value}\r\n");
        }
        request += &format!("Content-Type: application/x-www-form-urlencoded\r\n\r\n{body}");
        let mut stream = TcpStream::connect(&self.address).expect("a server");
        stream.write_all(request.as_bytes()).expect("a request");
        let mut reply = String::new();
        stream.read_to_string(&mut reply).expect("a reply");
        let (head, body) = reply.split_once("\r\n\r\n").expect("a head");
        Reply {
            status: head[9..12].parse().expect("a status"),
            head: head.into(),
            body: body.into(),
        }
    }

    fn get(&self, path: &str) -> Reply {
        self.send("GET", path, &[], "")
    }

    #[track_caller]
    pub fn page(&self, path: &str) -> String {
        let reply = self.get(path);
        if let Some(moved) = reply.header("location").strip_prefix(&self.root) {
            return self.page(moved);
        }
        assert_eq!(reply.status, 200, "{path}: {}", reply.body);
        reply.body
    }

    /// The page of the first project in the overview.
    pub fn run_path(&self) -> String {
        format!("/p/{}", between(&self.page("/"), &format!("href=\"{}/p/", self.root), "\""))
    }

    /// The hidden fields of the form that has this button, encoded.
    #[track_caller]
    fn form(&self, path: &str, button: &str) -> String {
        let (page, button) = (self.page(path), format!(">{button}</button>"));
        let before = &page[..page.find(&button).unwrap_or_else(|| panic!("no {button} in {page}"))];
        let form = &before[before.rfind("<form").expect("a form")..];
        let pressed = &form[form.rfind("<button").expect("a button")..];
        let fields = form
            .split("type=\"hidden\"")
            .skip(1)
            .chain(pressed.contains("name=").then_some(pressed));
        let pair =
            |field| encoded(between(field, "name=\"", "\""), between(field, "value=\"", "\""));
        fields.map(pair).collect()
    }

    fn post(&self, path: &str, form: &str, typed: &[(&str, &str)]) -> Reply {
        let typed: String = typed.iter().map(|(name, value)| encoded(name, value)).collect();
        self.send("POST", path, &[], &format!("{form}{typed}"))
    }

    #[track_caller]
    fn press(&self, path: &str, button: &str, typed: &[(&str, &str)]) {
        let reply = self.post(path, &self.form(path, button), typed);
        assert_eq!(reply.status, 303, "{}", reply.body);
        assert_eq!(reply.header("location"), format!("{}{path}", self.root));
    }
}

impl Reply {
    fn header(&self, name: &str) -> &str {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).unwrap_or("")
    }
}

#[track_caller]
pub fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let found = text.split_once(start).and_then(|(_, rest)| rest.split_once(end));
    found.unwrap_or_else(|| panic!("no {start:?} in {text}")).0
}

fn encoded(name: &str, value: &str) -> String {
    format!("{name}={}&", value.bytes().map(|byte| format!("%{byte:02X}")).collect::<String>())
}
