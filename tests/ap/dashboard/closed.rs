//! Who is let in.

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use super::Site;
use crate::support::*;

#[test]
fn without_the_token_nothing_is_shown_or_changed() {
    let stage = repo();
    stage.ap(&["setup", "--plan", &stage.plan_file(&plan("a"))]).exits(3);
    let site = Site::open(&stage);
    let run = site.run_path();
    let approval = site.form(&run, "Approve and start");
    let (shorter, emptied) = (&site.cookie[..site.cookie.len() - 1], "ap=".to_owned());

    for cookie in ["", shorter, &emptied] {
        for path in
            ["/", "/?token=", "/?token=wrong", "/events", "/nowhere", &run, &format!("{run}/t/a")]
        {
            let reply = site.send("GET", path, &[("Cookie", cookie)], "");
            assert_eq!((reply.status, reply.header("set-cookie")), (401, ""), "{path}");
            assert_lacks(&reply.body, "Story");
        }
        assert_eq!(site.send("POST", &run, &[("Cookie", cookie)], &approval).status, 401);
    }
    assert_eq!(stage.status()["status"], "awaiting_approval");
}

#[test]
fn the_token_is_traded_for_a_cookie_on_the_way_to_any_page() {
    let stage = repo();
    let site = Site::open(&stage);
    let sign_in = |path: &str, headers| {
        site.send_exactly("GET", &format!("{path}token={}", site.token), headers, "")
    };

    let reply = sign_in("/p/x/t/a?run=1&", &[("Cookie", "")]);
    assert_eq!(
        (reply.status, reply.header("location")),
        (303, &*format!("{}/p/x/t/a?run=1", site.root))
    );
    assert!(reply.header("set-cookie").ends_with("; HttpOnly; SameSite=Lax"));
    assert!(
        sign_in("/?", &[("X-Forwarded-Proto", "https")]).header("set-cookie").ends_with("; Secure")
    );
    for (asked, page) in [("//example.com/?", "/example.com/"), ("/s/outdated/p/x?", "/p/x")] {
        assert_eq!(sign_in(asked, &[]).header("location"), format!("{}{page}", site.root));
    }

    let locked = site.send_exactly("GET", "/p/x/log?name=a%26b&token=no", &[("Cookie", "")], "");
    assert_has(&locked.body, "type=\"hidden\" name=\"name\" value=\"a&amp;b\"><label>");
    let whole_link = sign_in("/?token=http%3A%2F%2Fhost%3A4747%2F%3F", &[("Cookie", "")]);
    assert_eq!(whole_link.header("location"), format!("{}/", site.root));

    let among_others = format!("语言=中文; {}; theme=dark", site.cookie);
    let reply = site.send("GET", "/", &[("Cookie", &among_others)], "");
    assert_eq!(reply.status, 200);
    assert_has(reply.header("content-security-policy"), "default-src 'none'; script-src 'self';");
    assert_lacks(&reply.body, &site.token);
}

#[test]
fn the_cookie_is_confined_to_a_path_that_no_stranger_is_told() {
    let stage = repo();
    let site = Site::open(&stage);
    let welcome = site.send_exactly("GET", &format!("/?token={}", site.token), &[], "");
    assert_has(welcome.header("set-cookie"), &format!("; Path={}/;", site.root));
    assert_lacks(&welcome.head, &site.token);
    let secret = site.root.strip_prefix("/s/").unwrap();
    assert_eq!(secret.len(), 32);
    assert_eq!(site.get("/").header("referrer-policy"), "same-origin");

    for path in ["/", "/p/x", "/s/", "/s/x/", "/events", "/assets/", "/assets/x", "/assets/x/y"] {
        for (method, header) in [("GET", "Cookie"), ("POST", "Cookie"), ("GET", "Host")] {
            let reply = site.send_exactly(method, path, &[(header, "")], "");
            assert!(reply.status >= 400, "{method} {path} without {header}");
            assert_lacks(&(reply.head + &reply.body), secret);
        }
    }
}

#[test]
fn what_a_browser_holds_for_one_port_does_not_open_another() {
    let stage = repo();
    let (first, second) = (Site::open(&stage), Site::open(&stage));
    assert_ne!(first.root, second.root);
    assert_eq!(second.send("GET", "/", &[("Cookie", &first.cookie)], "").status, 401);
    let as_token = first.cookie.replace("ap=", "/?token=");
    assert_eq!(second.send_exactly("GET", &as_token, &[("Cookie", "")], "").status, 401);
}

#[test]
fn a_token_that_an_earlier_ap_put_into_a_cookie_is_replaced() {
    let stage = repo();
    let exposed = "0123456789abcdef0123456789abcdef";
    stage.write(stage.home().join(".ap/secrets/dashboard-token"), exposed);
    let site = Site::open(&stage);
    assert_eq!(site.send("GET", &format!("/?token={exposed}"), &[("Cookie", "")], "").status, 401);
    assert_eq!(Site::open(&stage).token, site.token);
}

#[test]
fn a_foreign_host_or_origin_is_refused_even_with_the_cookie() {
    let stage = repo();
    stage.ap(&["setup", "--plan", &stage.plan_file(&plan("a"))]).exits(3);
    let site = Site::open(&stage);
    let run = site.run_path();
    let approval = site.form(&run, "Approve and start");

    for host in ["other.example", "localhost.other.example", "192.0.2.1", ""] {
        let reply = site.send("GET", &format!("/?token={}", site.token), &[("Host", host)], "");
        assert_eq!((reply.status, reply.header("set-cookie")), (403, ""), "{host}");
        assert_has(&reply.body, "allowed_hosts");
    }
    for origin in ["https://other.example", "http://127.0.0.1:1", "null", ""] {
        assert_eq!(
            site.send("POST", &run, &[("Origin", origin)], &approval).status,
            403,
            "{origin}"
        );
    }
    assert_eq!(site.send("GET", "/events", &[("Origin", "https://other.example")], "").status, 403);
    assert_eq!(stage.status()["status"], "awaiting_approval");
}

#[test]
fn a_tunnel_that_is_allowed_may_keep_or_rewrite_the_host() {
    let stage = repo();
    stage.configure(
        "serve = { allowed_hosts = ['Box.example'], public_url = 'https://ap.example/' }",
    );
    stage.ap(&["setup", "--plan", &stage.plan_file(&plan("a"))]).exits(3);
    let site = Site::open(&stage);
    assert_has(&site.server.stdout(), &format!("https://ap.example/?token={}", site.token));
    let run = site.run_path();
    let note = site.form(&run, "Send the note") + "text=Hello";

    for (host, origin, status) in [
        ("ap.example", "https://ap.example", 303),
        (&site.address, "https://box.example", 303),
        ("box.example:8443", "https://box.example:8443", 303),
        ("localhost:9000", "http://localhost:9000", 303),
        ("box.example", "https://box.example:3000", 403),
    ] {
        let reply = site.send("POST", &run, &[("Host", host), ("Origin", origin)], &note);
        assert_eq!(reply.status, status, "{host} from {origin}");
    }
}

#[test]
fn no_agent_can_read_the_token_whether_it_started_before_the_dashboard_or_after() {
    let stage = repo();
    let path = stage.home().join(".ap/secrets/dashboard-token");
    stage.implementer("*", &format!("hold served; cat {path:?} >$AP_TASK.txt 2>&1; finish Read."));
    let runner = stage.spawn_plan(&plan("before after:before"), &[]);
    stage.wait_for_hold("served");
    let site = Site::open(&stage);
    stage.release("served");
    runner.wait().exits(0);

    assert_eq!(stage.read(&path), site.token);
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0);
    for file in ["before.txt", "after.txt"] {
        assert_has(&stage.on_branch(file), "cat: ");
        assert_lacks(&stage.on_branch(file), &site.token);
    }
}

#[test]
fn the_token_outlives_the_server_and_an_emptied_one_opens_nothing() {
    let stage = repo();
    let before = Site::open(&stage).token;
    assert_eq!(Site::open(&stage).token, before);
    stage.write(stage.home().join(".ap/secrets/dashboard-token"), "");
    stage.ap(&["serve", "--port", "0"]).exits(1).says("delete it to get a new one");
}

#[test]
fn a_live_dashboard_announces_its_address_without_the_token() {
    let stage = repo();
    let announced = || {
        serde_json::from_str::<Value>(&stage.read(stage.home().join(".ap/dashboard.json"))).unwrap()
    };
    let lock_is_free = || {
        std::fs::File::open(stage.home().join(".ap/dashboard.lock"))
            .unwrap()
            .try_lock_shared()
            .is_ok()
    };
    let first = Site::open(&stage);
    let (url, port) =
        (format!("http://{}", first.address), first.address.strip_prefix("127.0.0.1:").unwrap());
    stage.ap(&["serve", "--port", port]).exits(2).says(&format!("already open at {url}/?token="));

    let second = Site::open(&stage);
    assert_eq!((announced(), lock_is_free()), (json!({"format": 1, "url": url}), false));
    drop(first);
    ap_testkit::wait_until("the second takes over", || {
        announced()["url"] == format!("http://{}", second.address)
    });
    drop(second);
    assert!(lock_is_free());
}

#[test]
fn a_chosen_host_gets_a_qr_code() {
    let stage = repo();
    assert_lacks(&Site::open(&stage).server.stdout(), "█");
    let site = Site::open_with(&stage, &["--host", "localhost", "--port", "0"]);
    assert!(site.address.starts_with("localhost:"));
    assert_has(&site.server.stdout(), "█ ▄▄▄▄▄ █");
    assert_has(&site.page("/"), "No runs yet");
}

#[test]
fn no_address_reaches_outside_a_runs_logs() {
    let stage = repo();
    stage.run_plan(&plan("a"), &[]).exits(0);
    let outside = stage.root().join("outside");
    stage.write(outside.join("00001-check-1.log"), "not for the dashboard");
    symlink(outside.join("00001-check-1.log"), stage.path(".ap/logs/tasks/a/00099-check-1.log"))
        .unwrap();
    symlink(&outside, stage.path(".ap/logs/tasks/linked")).unwrap();
    let site = Site::open(&stage);
    let run = site.run_path();

    for query in [
        "name=../state.json",
        "name=tasks/../../../../outside/00001-check-1.log",
        "name=tasks/..%2F..%2F..%2F..%2Foutside/00001-check-1.log",
        &format!("name={}/00001-check-1.log", outside.display()),
        "name=tasks/a/00099-check-1.log",
        "name=tasks/linked/00001-check-1.log",
    ] {
        assert_eq!(site.get(&format!("{run}/log?{query}")).status, 404, "{query}");
    }
    let (project, _) = run.split_once("/r/").unwrap();
    for page in ["log?run=..&", "r/%2E%2E/log?"] {
        let outside_history = format!("{project}/{page}name=tasks/a/00002-implement.log");
        assert_eq!(site.get(&outside_history).status, 404, "{page}");
    }
    assert_eq!(site.send_exactly("GET", "/assets/x/..%2FCargo.toml", &[], "").status, 404);
    assert_has(&site.page(&format!("{run}/log?name=tasks/a/00002-implement.log")), "Wrote a.txt");
}
