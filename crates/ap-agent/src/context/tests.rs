//! Properties of the reducers, on seeded random histories.

use std::fs;

use ap_model::{Message, ToolCall, ToolResult, Turn, estimate_tokens};
use fastrand::Rng;
use serde_json::json;

use super::reducers;
use crate::archive::Archive;

const SEEDS: std::ops::Range<u64> = 0..150;

fn random_text(rng: &mut Rng) -> String {
    let pieces = ["word ", "上下文", "🦀", "\n", "é", "{\"k\": 1}"];
    let length = [0, 3, 40, 400][rng.usize(..4)];
    (0..length).map(|_| pieces[rng.usize(..pieces.len())]).collect()
}

fn random_history(rng: &mut Rng) -> Vec<Message> {
    let mut history = vec![Message::user("the task")];
    for round in 0..rng.usize(..14) {
        let calls = (0..rng.usize(..4)).map(|index| ToolCall {
            id: format!("{round}-{index}"),
            name: ["Read", "Read", "Grep", "Bash", "Edit", "Skill"][rng.usize(..6)].into(),
            input: json!({}),
        });
        let calls: Vec<_> = calls.collect();
        let result = |call: &ToolCall| ToolResult {
            call_id: call.id.clone(),
            text: random_text(rng),
            ..ToolResult::default()
        };
        let results: Vec<_> = calls.iter().map(result).collect();
        history.push(Message::Assistant(Turn::new(random_text(rng), calls)));
        history.extend((!results.is_empty()).then_some(Message::Results(results)));
        history.extend((rng.u8(..4) == 0).then(|| Message::user(format!("remark {round}"))));
    }
    history
}

/// Runs `check` on each seed's history, with a budget and an empty archive.
fn for_each_history(check: impl Fn(Vec<Message>, u64, &Archive)) {
    for seed in SEEDS {
        println!("seed {seed}");
        let (mut rng, folder) = (Rng::with_seed(seed), tempfile::tempdir().unwrap());
        let archive = Archive { folder: folder.path().into() };
        check(random_history(&mut rng), rng.u64(..3_000), &archive);
    }
}

fn assert_well_formed(history: &[Message]) {
    assert!(matches!(history[0], Message::User(_)));
    for index in 0..history.len() {
        let asked = match &history[index] {
            Message::Assistant(turn) => turn.calls().iter().map(|call| &call.id).collect(),
            _ => Vec::new(),
        };
        let answered = match history.get(index + 1) {
            Some(Message::Results(results)) => results.iter().map(|one| &one.call_id).collect(),
            _ => Vec::new(),
        };
        assert_eq!(asked, answered);
    }
}

fn results(history: &[Message]) -> impl Iterator<Item = (&ToolCall, &ToolResult)> {
    let rounds = history.windows(2).filter_map(|pair| match pair {
        [Message::Assistant(turn), Message::Results(results)] => {
            Some(turn.calls().iter().zip(results))
        }
        _ => None,
    });
    rounds.flatten()
}

fn lighten(history: &mut Vec<Message>, budget: u64, archive: &Archive) {
    let recent = reducers::start_of_recent(history, budget);
    reducers::stub_results(history, recent, archive);
    reducers::snip(history, recent, archive);
}

#[test]
fn micro_and_snip_keep_pairs_and_recent_turns_and_never_grow() {
    for_each_history(|before, budget, archive| {
        let mut after = before.clone();
        lighten(&mut after, budget, archive);
        assert_well_formed(&after);
        assert!(reducers::estimate(&after) <= reducers::estimate(&before));
        assert!(after.ends_with(&before[reducers::start_of_recent(&before, budget)..]));
    });
}

#[test]
fn micro_and_snip_keep_the_users_words_changes_and_skills() {
    for_each_history(|before, budget, archive| {
        let mut after = before.clone();
        lighten(&mut after, budget, archive);
        for message in before.iter().filter(|message| matches!(message, Message::User(_))) {
            assert!(after.contains(message));
        }
        for (call, result) in results(&before) {
            let kept = results(&after).find(|(kept, _)| *kept == call).map(|(_, result)| result);
            match call.name.as_str() {
                "Skill" => assert_eq!(kept, Some(result)),
                "Bash" | "Edit" => assert!(kept.is_some()),
                _ => {}
            }
        }
    });
}

#[test]
fn whatever_leaves_the_history_is_on_disk() {
    for_each_history(|before, budget, archive| {
        let mut after = before.clone();
        lighten(&mut after, budget, archive);
        let files = crate::disk::children(&archive.folder);
        let on_disk: String = files.iter().map(|file| fs::read_to_string(file).unwrap()).collect();
        for (_, result) in results(&before) {
            assert!(
                results(&after).any(|(_, kept)| kept == result) || on_disk.contains(&result.text)
            );
        }
    });
}

#[test]
fn nothing_leaves_the_history_when_the_disk_refuses_it() {
    for_each_history(|before, budget, _| {
        let mut after = before.clone();
        lighten(&mut after, budget, &Archive { folder: "/dev/null/kept".into() });
        assert_eq!(after, before);
    });
}

#[test]
fn trimming_keeps_whole_newest_turns_within_its_budget() {
    for_each_history(|before, budget, _| {
        let after = reducers::trim(&before, Message::user("opening"), budget);
        assert_well_formed(&after);
        assert!(before.ends_with(&after[1..]));
        assert!(reducers::estimate(&after[1..]) <= budget);
    });
}

#[test]
fn a_preview_fits_its_budget_and_names_the_whole() {
    for_each_history(|history, budget, archive| {
        let budget = 150 + budget / 10;
        for (_, ToolResult { text, .. }) in results(&history) {
            let preview = archive.preview(text.clone(), budget);
            assert!(estimate_tokens(&preview) <= budget);
            match preview.split_once(" lines are in ").and_then(|(_, rest)| rest.split_once(']')) {
                Some((path, _)) => assert_eq!(fs::read_to_string(path).unwrap(), *text),
                None => assert_eq!(preview, *text),
            }
        }
    });
}
