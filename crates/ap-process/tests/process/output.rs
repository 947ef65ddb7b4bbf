//! Input and output of awkward size and shape.

use ap_process::{Spec, Stdin, Stream};

use crate::support::*;

fn lines(spec: Spec) -> Vec<(Stream, String, usize)> {
    let mut child = spec.spawn().unwrap();
    std::iter::from_fn(|| child.next_line())
        .map(|line| (line.stream, line.text, line.cut))
        .collect()
}

#[test]
fn a_large_prompt_passes_while_both_pipes_are_full() {
    let prompt = "語 goal\n".repeat(40_000);
    let spec = sh("yes | head -c 3000000 >&2; cat").stdin(Stdin::Bytes(prompt.clone().into()));
    let done = spec.capture(4 << 20).unwrap();
    assert!(done.stdout == prompt && done.stderr.len() == 3_000_000);
}

#[test]
fn a_job_need_not_read_its_prompt() {
    assert!(run(sh("true").stdin(Stdin::Bytes(vec![b'x'; 1 << 20]))).ending.success());
}

#[test]
fn a_huge_line_arrives_whole_or_says_how_much_was_cut() {
    let huge = sh("head -c 20000000 /dev/zero; echo; echo next");
    let sizes =
        |spec| lines(spec).into_iter().map(|(_, text, cut)| (text.len(), cut)).collect::<Vec<_>>();
    assert_eq!(sizes(huge.clone()), [(20_000_000, 0), (4, 0)]);
    assert_eq!(sizes(huge.max_line(1000)), [(1000, 19_999_000), (4, 0)]);
}

#[test]
fn a_character_split_across_reads_is_whole_and_invalid_bytes_are_replaced() {
    let script = r"printf 'a\360\237'; read go; printf '\246\200 \377 \350'";
    let mut child = sh(script).stdin(Stdin::Open).spawn().unwrap();
    assert_eq!(child.next_chunk().unwrap().text, "a");
    child.input().unwrap().close();
    let rest: String = std::iter::from_fn(|| child.next_chunk()).map(|chunk| chunk.text).collect();
    assert_eq!(rest, "🦀 \u{fffd} \u{fffd}");
}

#[test]
fn streams_keep_their_own_lines_unless_merged() {
    let spec = sh("printf a; echo b >&2; echo c");
    let mut apart = lines(spec.clone());
    apart.sort_by_key(|(stream, ..)| *stream == Stream::Stderr);
    assert_eq!(apart, [(Stream::Stdout, "ac".into(), 0), (Stream::Stderr, "b".into(), 0)]);
    assert_eq!(run(spec.merge_stderr()).stdout, "ab\nc\n");
}
