//! How fast the dashboard is. `crates/ap-web/check speed` installs the browser and runs this.

mod review;
mod sample;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ap_core::{Event, Request};
use ap_store::Home;
use cpu_time::ProcessTime;

use crate::sample::{Sample, plan};

const ROUNDS: usize = 30;
const IDLE_TIME: Duration = Duration::from_secs(10);

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let home = Home::at(folder.path().join("home"));
    if std::env::args().any(|argument| argument == "review") {
        let client = Client::sign_in(&ap_web::serve_in_background(&home)?)?;
        return review::measure(&home, &folder.path().join("change"), &client);
    }
    let mut large = Sample::begin(&home, &folder.path().join("large"), plan(200))?;
    large.play(180)?;
    let mut others = Vec::new();
    for number in 1..100 {
        let mut sample = Sample::begin(&home, &folder.path().join(number.to_string()), plan(20))?;
        sample.play(10)?;
        others.push(sample);
    }
    let log = write_long_log(&large)?;
    let start = Instant::now();
    let client = Client::sign_in(&ap_web::serve_in_background(&home)?)?;
    report("100 projects, start and sign-in", vec![start.elapsed()]);
    let run = format!("/p/{}/r/{}", large.project.key(), large.project.state()?.run.id);

    report("100 projects, first request", vec![client.time("/")?]);
    for (what, path) in [
        ("100 projects", "/".into()),
        ("200 tasks", run.clone()),
        ("200 tasks, timeline", format!("{run}/timeline")),
        ("200 tasks, cost", format!("{run}/cost")),
        ("200 tasks, report", format!("{run}/report")),
        ("100 MB log", format!("{run}/log?name={log}")),
    ] {
        // Each after a save, so that the large state is parsed again.
        let times = (0..ROUNDS).map(|_| large.save().and_then(|()| client.time(&path)));
        report(what, times.collect::<Result<_>>()?);
    }
    report("a change shows in Chromium", changes_in_browser(&client, &run, &mut large)?);

    report_idle("idle, no page open");
    let listening = client.send(&format!("/events?project={}", large.project.key()))?;
    report_idle("idle, a run's page open");
    drop(listening);
    let listening = client.send("/events")?;
    report_idle("idle, 100 running projects open");
    drop(listening);
    review::measure(&home, &folder.path().join("change"), &client)
}

fn write_long_log(sample: &Sample) -> Result<&'static str> {
    let (name, folder) = ("tasks/t0/00002-implement.log", sample.project.current());
    fs::create_dir_all(folder.logs_of(Some("t0")))?;
    let megabyte = "test module::a_case_of_some_length_测试 ... ok\n".repeat(20_834);
    let mut file = File::create(folder.logs().join(name))?;
    (0..100).try_for_each(|_| file.write_all(megabyte.as_bytes()))?;
    file.sync_all()?;
    Ok(name)
}

/// From the end of a save until the browser has drawn a frame with the change in it.
fn changes_in_browser(client: &Client, path: &str, sample: &mut Sample) -> Result<Vec<Duration>> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/browser/follow.js");
    let link = format!("http://{}{path}?token={}", client.address, client.token);
    let mut browser = Command::new("node");
    let mut browser =
        browser.args([script, &link, &ROUNDS.to_string()]).stdout(Stdio::piped()).spawn()?;
    let mut lines = BufReader::new(browser.stdout.take().context("no pipe")?).lines();
    lines.next().context("the browser did not start")??;
    let mut times = Vec::new();
    for round in 0..ROUNDS {
        // So that changes fall at every point of the server's polling interval.
        std::thread::sleep(Duration::from_millis(300 + 37 * round as u64 % 150));
        let request = Request::Note { task: None, text: format!("change {round}") };
        sample.apply(Event::Requested { id: round.to_string(), request });
        sample.save()?;
        let start = Instant::now();
        lines.next().context("the browser missed a change")??;
        times.push(start.elapsed());
    }
    ensure!(browser.wait()?.success(), "the browser failed");
    Ok(times)
}

fn report(what: &str, mut times: Vec<Duration>) {
    times.sort();
    let (median, worst) = (times[times.len() / 2], times[times.len() - 1]);
    println!("{what:<32} median {median:>8.1?}   worst {worst:>8.1?}");
}

fn report_idle(what: &str) {
    std::thread::sleep(Duration::from_secs(1));
    let start = ProcessTime::now();
    std::thread::sleep(IDLE_TIME);
    println!("{what:<32} {:.2}% of a core", 100.0 * start.elapsed().div_duration_f64(IDLE_TIME));
}

struct Client {
    address: String,
    token: String,
    cookie: String,
    root: String,
}

impl Client {
    fn sign_in(link: &str) -> Result<Self> {
        let (address, token) =
            link.trim_start_matches("http://").split_once("/?token=").context("no token")?;
        let (address, cookie, root) = (address.into(), String::new(), String::new());
        let mut client = Self { address, token: token.into(), cookie, root };
        let reply = client.get(&format!("/?token={token}"))?;
        let cookie =
            reply.lines().find_map(|line| line.strip_prefix("set-cookie: ")?.split(';').next());
        client.cookie = cookie.context("no cookie")?.into();
        let root = reply.lines().find_map(|line| line.strip_prefix("location: "));
        client.root = root.context("no redirect")?.trim_end_matches('/').into();
        Ok(client)
    }

    fn send(&self, path: &str) -> Result<TcpStream> {
        let mut stream = TcpStream::connect(&self.address)?;
        let headers =
            format!("Host: {}\r\nCookie: {}\r\nConnection: close", self.address, self.cookie);
        let request = format!("GET {}{path} HTTP/1.1\r\n{headers}\r\n\r\n", self.root);
        stream.write_all(request.as_bytes())?;
        Ok(stream)
    }

    fn get(&self, path: &str) -> Result<String> {
        let mut reply = String::new();
        self.send(path)?.read_to_string(&mut reply)?;
        Ok(reply)
    }

    /// From connecting to the last byte.
    fn time(&self, path: &str) -> Result<Duration> {
        let start = Instant::now();
        ensure!(self.get(path)?.starts_with("HTTP/1.1 200"), "{path} failed");
        Ok(start.elapsed())
    }
}
