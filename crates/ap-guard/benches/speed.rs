//! Times what runs on every task and on every line of a log.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::time::Instant;

use ap_guard::{Change, Content, FileChange, Secrets, inspect, printable};

const ROUNDS: usize = 1001;

fn main() {
    let mut secrets = Secrets::default();
    secrets.add_file(&repeated(10, |n| format!("TOKEN_{n}=plum-Otter-{n}\n")));
    let code =
        |count| repeated(count, |n| format!("def add_{n}(a, b):\n    return a + b + {n}\n\n"));
    let tests = |count| {
        repeated(count, |n| format!("def test_{n}():\n    assert add_{n}(1, 2) == 3 + {n}\n\n"))
    };
    let files = [edit("add.py", &code(33), &code(34)), edit("test_add.py", &tests(33), &tests(34))];
    let commands = ["make test".to_owned()];
    let base = BTreeMap::from([("Makefile".to_owned(), "test:\n\tpytest\n".to_owned())]);
    let change =
        Change { files: &files, commands: &commands, prefix: "", secrets: &secrets, base: &base };
    let line =
        "tests/test_accounts.py::test_rejects_an_expired_session \x1b[32mPASSED\x1b[0m [ 42%]";

    time("inspect two files of 100 lines", || inspect(&change));
    time("mask a log line, 10 secrets", || secrets.mask(black_box(line)));
    time("make it printable", || printable(black_box(line)));
}

fn repeated(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

fn edit(path: &str, old: &str, new: &str) -> FileChange {
    let [old, new] = [old, new].map(|text| Some(Content::from_bytes(text.as_bytes())));
    FileChange { path: path.to_owned(), old_path: None, old, new }
}

fn time<T>(name: &str, work: impl Fn() -> T) {
    let once = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed()
    };
    let mut times: Vec<_> = (0..ROUNDS).map(once).collect();
    let first = times[0];
    times.sort();
    println!("{name}: first call {first:.1?}, median {:.1?}", times[ROUNDS / 2]);
}
