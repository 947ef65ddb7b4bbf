//! The review page of a large change, in a real browser.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ap_store::Home;

use crate::sample::{Sample, plan};
use crate::{Client, ROUNDS, report};

const FILES: usize = 300;
/// Each file has this many functions of five lines, and every other one is rewritten. That removes
/// 50 lines and adds 50.
const FUNCTIONS: usize = 20;

pub fn measure(home: &Home, root: &Path, client: &Client) -> Result<()> {
    let mut sample = Sample::begin(home, root, plan(20))?;
    sample.play(20)?;
    git(root, &["init", "-q"])?;
    sample.run.base = commit(root, 0)?;
    let change = commit(root, 1)?;
    for attempt in sample.run.tasks.iter_mut().flat_map(|task| &mut task.history) {
        attempt.snapshot.iter_mut().for_each(|snapshot| snapshot.commit.clone_from(&change));
    }

    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/browser/readable.js");
    let mut node = Command::new("node");
    let mut browser = node.arg(script).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut links = browser.stdin.take().context("no pipe")?;
    let mut lines = BufReader::new(browser.stdout.take().context("no pipe")?).lines();
    let (address, key, token) = (&client.address, sample.project.key(), &client.token);
    for (way, page) in [("by a click", ""), ("in a new tab", "/review")] {
        let (mut readable, mut coloured) = (Vec::new(), Vec::new());
        for round in 0..ROUNDS {
            // A commit that the server has not seen, so that it has to ask git and mask every line.
            git(root, &["commit", "-q", "--allow-empty", "-m", &round.to_string()])?;
            sample.run.tip = git(root, &["rev-parse", "HEAD"])?;
            sample.save()?;
            writeln!(links, "http://{address}/p/{key}{page}?token={token}")?;
            let line = lines.next().context("the browser did not draw the page")??;
            for (times, millis) in [&mut readable, &mut coloured].into_iter().zip(line.split(' ')) {
                times.push(Duration::from_millis(millis.parse()?));
            }
        }
        report(&format!("review {way}, readable"), readable);
        report(&format!("review {way}, coloured"), coloured);
    }
    drop(links);
    ensure!(browser.wait()?.success(), "the browser failed");
    Ok(())
}

fn commit(root: &Path, version: usize) -> Result<String> {
    for file in 0..FILES {
        let function = |at: usize| match version * (at % 2) {
            0 => format!(
                "/// Reads record {at} of module {file}.\nfn read_{at}(path: &Path) -> String {{\n    \
                 let text = fs::read_to_string(path).unwrap_or_default();\n    text.trim().into()\n}}\n"
            ),
            _ => format!(
                "/// 读取模块 {file} 的第 {at} 条记录。\npub fn read_{at}(store: &Store) -> Result<String> {{\n    \
                 let text = store.get(\"module-{file}\", {at}).context(\"no such record\")?;\n    \
                 Ok(text.trim().to_owned())\n}} // read_{at}\n"
            ),
        };
        let folder = root.join(format!("src/area_{}", file / 20));
        fs::create_dir_all(&folder)?;
        let text: String = (0..FUNCTIONS).map(function).collect();
        fs::write(folder.join(format!("module_{file}.rs")), text)?;
    }
    git(root, &["add", "src"])?;
    git(root, &["commit", "-qm", "Write the modules"])?;
    git(root, &["rev-parse", "HEAD"])
}

fn git(root: &Path, arguments: &[&str]) -> Result<String> {
    let mut git = Command::new("git");
    git.current_dir(root).env("GIT_CONFIG_GLOBAL", "/dev/null");
    git.args(["-c", "user.name=Sample", "-c", "user.email=sample@example.com"]);
    let output = git.args(arguments).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "git {arguments:?} failed");
    Ok(String::from_utf8(output.stdout)?.trim().into())
}
