//! States that released versions wrote. The fixtures never change: a new format adds its own.

use std::path::Path;

use serde_json::Value;

use crate::{RunFolder, State};

/// Reads a fixture as `ap` would, and proves that saving it again loses nothing.
fn open_whole(name: &str) -> State {
    let folder = RunFolder(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/states").join(name));
    let state = folder.state().unwrap().unwrap();
    let mut saved: Value =
        serde_json::from_slice(&std::fs::read(folder.state_path()).unwrap()).unwrap();
    saved.as_object_mut().unwrap().remove("format");
    assert_kept(&saved, &serde_json::to_value(&state).unwrap(), "");
    state
}

/// A later version may add keys, but must keep each that was there.
fn assert_kept(saved: &Value, now: &Value, at: &str) {
    match (saved, now) {
        (Value::Object(saved), Value::Object(_)) => {
            saved
                .iter()
                .for_each(|(key, value)| assert_kept(value, &now[key], &format!("{at}/{key}")));
        }
        (Value::Array(saved), Value::Array(now)) if saved.len() == now.len() => {
            saved.iter().zip(now).for_each(|(saved, now)| assert_kept(saved, now, at));
        }
        _ => assert_eq!(saved, now, "at {at}"),
    }
}

#[test]
fn a_finished_run_of_format_1_opens_whole() {
    let state = open_whole("1-finished");
    assert_eq!(state.run.status, ap_core::Status::Completed);
    assert!(!state.needs_runner());
}

#[test]
fn a_run_of_format_1_that_was_killed_midway_opens_whole() {
    let state = open_whole("1-mid-run");
    assert!(state.needs_runner());
    assert!(state.run.batch.is_some() && !state.run.questions.is_empty());
}
