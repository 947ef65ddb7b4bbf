//! Logs stay within their cap.

use ap_process::{BoundedLog, Excerpt};

use crate::support::*;

#[test]
fn a_log_keeps_its_start_and_end_and_counts_what_it_cut() {
    let mut random = fastrand::Rng::with_seed(7);
    let folder = Folder::new();
    for cap in (0..200).step_by(3) {
        let mut log = BoundedLog::create(folder.path("logs/job.log"), cap).unwrap();
        let mut whole = String::new();
        for _ in 0..random.usize(..40) {
            let text = ["x", "line\n", "語", "🦀"][random.usize(..4)].repeat(random.usize(..12));
            log.write(&text).unwrap();
            whole += &text;
            assert!(folder.read("logs/job.log").len() <= cap * 3 / 2 + 40);
        }
        assert!(whole.ends_with(&log.tail(20)));
        let cut = log.finish().unwrap().cut();
        let file = folder.read("logs/job.log");
        if whole.len() <= cap {
            assert_eq!(file, whole);
        } else {
            let (head, tail) = file.split_once(&format!("\n[... {cut} bytes cut ...]\n")).unwrap();
            assert!(whole.starts_with(head) && whole.ends_with(tail));
            assert_eq!(head.len() + cut + tail.len(), whole.len());
            assert!((cap.saturating_sub(3)..=cap).contains(&(head.len() + tail.len())));
        }
    }
}

#[test]
fn a_log_can_be_read_while_it_is_written() {
    let folder = Folder::new();
    let mut log = BoundedLog::create(folder.path("log"), 100).unwrap();
    log.write("first\n").unwrap();
    assert_eq!(folder.read("log"), "first\n");
}

#[test]
fn a_tail_starts_at_a_line_where_it_can() {
    let mut excerpt = Excerpt::new(100);
    excerpt.push("one\ntwo\nthree\n");
    let tails = [100, 10, 9, 3].map(|bytes| excerpt.tail(bytes));
    assert_eq!(tails, ["one\ntwo\nthree\n", "two\nthree\n", "three\n", "ee\n"]);
}
