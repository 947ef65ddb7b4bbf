use ap_core::{Cast, Preset, Run, Settings, Task, TaskSpec, TaskStatus};
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use super::*;

fn from<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

/// A completed run whose one gate passed, and whose Auditor agreed.
fn run(tasks: Vec<Task>) -> Run {
    let settings = Settings::new(Preset::Setup, Cast::of_one("agent".into()));
    let mut run =
        Run::new("r1".into(), "Goal".into(), "b".repeat(40), settings, Timestamp::UNIX_EPOCH);
    run.status = Status::Completed;
    run.brief.gates = vec!["make".into()];
    run.ending.results = from(json!([{"command": "make"}]));
    run.ending.audits = from(json!([{"verdict": "pass"}]));
    run.tasks = tasks;
    run
}

/// A task that leaves nothing unchecked, with `text` wherever an agent may write, and with the
/// fields of `attempt` in place of its own.
fn landed(id: &str, text: &str, attempt: Value) -> Task {
    let mut own = json!({
        "number": 1, "job": 1, "agent": "agent",
        "report": {"summary": text, "decisions": [text], "concerns": [text]},
        "inspection": {
            "files": [{"path": text, "added": 1, "removed": 0}],
            "flags": [{"file": text, "problem": text}],
            "tests": {"separate": [text]},
        },
        "checks": [{"command": text}],
        "bite": {"on_old_code": "failed", "command": text, "log": ""},
        "review": {
            "verdict": "pass",
            "criteria": [{"criterion": 1, "met": true, "evidence": text}],
            "findings": [{"severity": "minor", "problem": text}],
            "flags": [{"flag": 1, "justified": true, "reason": text}],
        },
    });
    own.as_object_mut().unwrap().extend(from::<serde_json::Map<_, _>>(attempt));
    Task {
        status: TaskStatus::Completed,
        commit: Some("c".repeat(40)),
        attempts: 1,
        history: vec![from(own)],
        ..Task::new(TaskSpec { criteria: vec![text.into()], ..TaskSpec::new(id, text) })
    }
}

/// A run with `text` wherever a user or an agent may write.
fn run_saying(text: &str) -> Run {
    let mut run = run(vec![landed("a", text, json!({}))]);
    (run.goal, run.brief.name) = (text.into(), text.into());
    run.questions = from(json!([{"id": "q1", "about": "ending", "text": text, "actions": []}]));
    run.ending.audits = from(json!([{"verdict": "revise", "findings": [
        {"severity": "blocking", "problem": text}, {"severity": "minor", "problem": text},
    ]}]));
    run.tasks[0].notes = from(json!([{"text": text}]));
    run.ledger = vec![job("implement", text, json!({}))];
    run
}

fn job(work: &str, model: &str, usage: Value) -> ap_core::FinishedJob {
    from(json!({
        "id": 1, "work": work, "task": "a", "agent": "agent", "model": model, "usage": usage,
        "started_at": "2030-01-01T00:00:00Z", "ended_at": "2030-01-01T00:01:00Z",
    }))
}

fn view(run: &Run) -> RunView<'_> {
    RunView {
        run,
        runner_is_alive: false,
        now: Timestamp::UNIX_EPOCH,
        branch: crate::BranchFacts::stored(run),
    }
}

fn report(run: &Run) -> Report {
    Report::new(view(run), &Secrets::default())
}

/// The structure that a reader sees, and the text outside code spans.
fn parsed(markdown: &str) -> (Vec<String>, String) {
    let (mut structure, mut prose) = (Vec::new(), String::new());
    for event in Parser::new_ext(markdown, Options::all()) {
        match event {
            Event::Text(text) => prose += &text,
            Event::Code(_) => prose.push(' '),
            Event::Start(Tag::Heading { id, classes, attrs, .. }) => {
                structure.push(format!("heading {id:?} {classes:?} {attrs:?}"));
            }
            other => structure.push(format!("{other:?}")),
        }
    }
    (structure, prose)
}

#[test]
fn whatever_agents_write_stays_text() {
    const PIECES: &str = "<b>,</b>,<!--,@team,#12,!7,GH-3,&#64;,[x](y),![,],www.a.b,http://a.b,`,``,\
        ```,\\,|,**,_,~~,$,# ,- ,1. ,---,===,> ,/merge,{.x},\n,\n\n,    , ,字,\x1b[1m,\u{a0},word";
    let pieces: Vec<&str> = PIECES.split(',').collect();
    let (expected, _) = parsed(&report(&run_saying("plain")).markdown());
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..150 {
        let mut text: Vec<&str> =
            (0..6).map(|_| random.choice(&pieces).copied().unwrap()).collect();
        text.insert(random.usize(..=6), "word");
        let markdown = report(&run_saying(&text.concat())).markdown();

        let (structure, prose) = parsed(&markdown);
        assert_eq!(structure, expected, "{text:?}\n{markdown}");
        for live in ["@", "#", "!7", "GH-3", "www.", "://", "\x1b"] {
            assert!(!prose.contains(live), "{live} in {text:?}\n{markdown}");
        }
    }
}

#[test]
fn ordinary_prose_is_left_as_it_is() {
    let prose = "Adds `Vec<u8>` (50% faster) to src/a.rs:40, 好! Tom & Ann's.";
    assert_eq!(escape::text(prose), prose);
    assert_eq!(escape::text("Fixes #12 for @ann"), "Fixes `#12` for `@ann`");
}

#[test]
fn no_field_shows_a_secret() {
    let mut secrets = Secrets::default();
    secrets.add_value("k7Qw93hZp1Lx55");

    let report = Report::new(view(&run_saying("uses k7Qw93\x1b[0mhZp1Lx55")), &secrets);

    assert!(!serde_json::to_string(&report).unwrap().contains("k7Qw93"));
}

#[test]
fn a_cost_is_known_partly_known_or_unknown() {
    let mut run = run(vec![landed("a", "x", json!({}))]);
    let paid = json!({"input_tokens": 1200, "output_tokens": 30, "cost_usd": 0.75});
    run.ledger = vec![
        job("implement", "light", paid.clone()),
        job("implement", "strong", paid),
        job("review", "strong", json!({"input_tokens": 20_000})),
        job("audit", "strong", json!({})),
    ];

    let report = report(&run);

    let markdown = report.markdown();
    for line in [
        "- Cost: at least $1.50",
        "| implementer | 2 | 2m 00s | 2.4k in, 0 cached, 60 out | $1.50 |",
        "| auditor | 1 | 1m 00s | unknown | unknown |",
        "| light | 1 | 1m 00s | 1.2k in, 0 cached, 30 out | $0.75 |",
        "| `a` x | Reviewed and landed | 1 | 3m 00s | 22k in, 0 cached, 60 out | at least $1.50 |",
        "No cost was reported for 2 of 4 agent jobs. An unknown cost is not the same as no cost.",
    ] {
        assert!(markdown.lines().any(|found| found == line), "{line}\n{markdown}");
    }
}

#[test]
fn each_gap_in_the_checks_is_named_and_only_then() {
    type Change = fn(&mut Run);
    let gaps: [(&str, Change); 12] = [
        ("no gates", |run| run.brief.gates.clear()),
        ("Review is off", |run| run.settings.review = false),
        ("verification has not run", |run| run.ending.results = None),
        ("No Auditor", |run| run.ending.audits.clear()),
        ("without the Auditor's consent", |run| {
            run.ending.audits.clear();
            run.ending.accepted_by_user = true;
        }),
        ("`make` already failed", |run| {
            run.baseline = from(json!([{"command": "make", "failure": "exit 2"}]));
        }),
        ("Not completed", |run| run.tasks.push(Task::new(TaskSpec::new("b", "B")))),
        ("Done by you", |run| (run.tasks[0].completed_by_user, run.tasks[0].commit) = (true, None)),
        ("taken on trust", |run| {
            run.tasks.push(Task::new(TaskSpec { done: true, ..TaskSpec::new("b", "B") }));
        }),
        ("only as a summary", |run| {
            run.tasks[0].history[0].inspection.files[0].path = "Cargo.lock".into()
        }),
        ("share a file", |run| {
            run.tasks[0].history[0].inspection.tests.inline.push("lib.rs".into())
        }),
        ("not shown to fail", |run| run.tasks[0].history[0].old_code = None),
    ];
    let whole = run(vec![landed("a", "x", json!({}))]);
    assert_eq!(report(&whole).not_checked, []);
    for (words, change) in gaps {
        let mut run = whole.clone();
        change(&mut run);
        let said = report(&run).not_checked;
        assert!(matches!(&said[..], [only] if only.text.contains(words)), "{words}: {said:?}");
    }
}

#[test]
fn work_that_the_user_accepted_over_a_reviewer_comes_first_and_stays_unmet() {
    let overruled = json!({"accepted_by_user": true, "review": {
        "verdict": "revise",
        "criteria": [{"criterion": 1, "met": false, "evidence": "no test"}],
        "flags": [{"flag": 1, "justified": false, "reason": "hides a fault"}],
    }});

    let report = report(&run(vec![landed("a", "x", json!({})), landed("b", "x", overruled)]));

    assert_eq!(report.look_first[0].tasks, ["b"]);
    let shown =
        "- **Not met**: x\n  - no test\n- Flagged: x: x (you accepted it)\n  - hides a fault\n";
    assert!(report.markdown().contains(shown), "{}", report.markdown());
}

#[test]
fn with_200_tasks_the_top_stays_short_and_no_task_is_left_out() {
    let weak = json!({"bite": {"on_old_code": "passed"}});
    let tasks = (0..200).map(|n| landed(&format!("t{n}"), "Some words", weak.clone()));

    let markdown = report(&run(tasks.collect())).markdown();

    let (top, rest) = markdown.split_once("## Tasks").unwrap();
    assert!(top.lines().count() < 40, "{top}");
    assert!(top.contains("and 194 more: The new tests also pass on the old code"), "{top}");
    assert_eq!(rest.matches("\n### ").count(), 200);
}

#[test]
fn a_names_code_span_leaves_the_sentences_punctuation_out() {
    let text = super::escape::text("See run_query, then tests/test_core.py:38.");
    assert_eq!(text, "See `run_query`, then `tests/test_core.py:38`.");
}
