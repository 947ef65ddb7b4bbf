//! Commands that lack something which only the user can give.

use ap_core::*;

use crate::story::Story;
use crate::support::*;

fn refused(tests: Option<TestResults>) -> Vec<CommandResult> {
    let grant = Grant { kind: GrantKind::WriteFolder, path: "/data".into(), danger: None };
    let failure = Some("exit 1".into());
    vec![CommandResult {
        failure,
        refused: true,
        wants: Some(grant.into()),
        tests,
        ..Default::default()
    }]
}

fn decide(story: &mut Story, action: Action) {
    story.request(Request::Answer(Answer { action: Some(action), ..Answer::default() })).unwrap();
}

#[test]
fn tasks_that_want_the_same_path_share_one_question_and_the_others_go_on() {
    let mut story = Story::independent(settings(), &["a", "b", "c"]);
    for id in ["a", "b"] {
        story.pass(&format!("implement {id}"));
        story.finish(&format!("check {id}"), Outcome::Checked(refused(None)));
    }
    story.pass_all();
    assert_eq!((story.run.questions.len(), story.task("c").status), (1, TaskStatus::Completed));

    decide(&mut story, Action::Approve);
    story.pass_all();

    assert_eq!((story.run.status, story.run.grants.given.len()), (Status::Completed, 1));
    assert_eq!((story.task("a").history.len(), story.task("b").history.len()), (1, 1));
}

#[test]
fn where_tests_fail_the_implementer_first_gets_a_free_try() {
    let mut story = Story::independent(settings(), &["a"]);
    for questions in [0, 1] {
        story.pass("implement a");
        while story.running() == ["check a"] {
            story.finish("check a", Outcome::Checked(refused(Some(tests(1, &["new"])))));
        }
        assert_eq!(story.run.questions.len(), questions);
    }
    assert!(matches!(story.question().reason, Reason::GrantWanted { .. }));
    assert_eq!(story.task("a").attempts, 1);
}

#[test]
fn what_is_withheld_is_not_asked_for_again_and_costs_no_attempt() {
    let mut story = Story::independent(settings(), &["a"]);
    story.pass("implement a");
    story.finish("check a", Outcome::Checked(refused(None)));
    decide(&mut story, Action::Skip);
    while story.running() == ["check a"] {
        story.finish("check a", Outcome::Checked(refused(None)));
    }
    story.pass_all();
    assert_eq!((story.run.status, story.task("a").attempts), (Status::Completed, 1));
}
