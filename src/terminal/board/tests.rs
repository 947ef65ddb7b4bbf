use ap_core::{
    Assignment, Cast, Hold, HoldCause, Phase, Preset, Question, Run, Settings, Subject, Task,
    TaskSpec, Todo, Usage, Work,
};
use jiff::Timestamp;

use super::*;

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

/// One completed task, and `running` that are being implemented.
fn busy(running: u64) -> (Run, Live) {
    let settings =
        Settings { jobs: 32, ..Settings::new(Preset::Setup, Cast::of_one("mine".into())) };
    let mut run = Run::new("run".into(), String::new(), "base".into(), settings, at(0));
    let mut live = Live::default();
    run.tasks.push(Task { status: TaskStatus::Completed, ..Task::new(TaskSpec::new("db", "Db")) });
    for id in 1..=running {
        let title =
            if id == 1 { "添加登录页面 🚀 和注册页面" } else { "Add\x1b[2J a route" };
        let task = Task::new(TaskSpec::new(format!("t{id}"), title));
        let work = Work::Implement { task: task.id().into() };
        run.tasks.push(Task { status: TaskStatus::InProgress, attempts: id as u32, ..task });
        let assignment = Assignment { start: Default::default(), work, agent: None };
        run.jobs.push(Job {
            id,
            assignment,
            started_at: at(0),
            stale: false,
            spent_usd: 0.0,
            crowded: false,
        });
    }
    let todos = [TodoStatus::Completed, TodoStatus::Pending]
        .map(|status| Todo { content: "step".into(), status });
    let doing = "正在编辑 src/登录/页面/组件/表单.rs".into();
    let usage = Usage { cost_usd: Some(1.42), ..Usage::default() };
    live.jobs.insert(1, Activity { doing, todos: todos.into(), usage });
    (run, live)
}

fn board<'a>((run, live): &'a (Run, Live)) -> Board<'a> {
    let view = RunView { run, runner_is_alive: true, now: at(65), branch: Default::default() };
    Board { view, live, elapsed: Duration::from_secs(80), hint: "hint" }
}

fn texts(board: &Board, rows: usize, columns: usize) -> Vec<String> {
    board.lines(Size { rows, columns }).iter().map(|line| line.render(false)).collect()
}

#[test]
fn each_running_task_has_an_aligned_line() {
    let expected = [
        "⠋ t1  添加登录页面 🚀 和…  Being implemented     1m 05s  1/2 正在编辑 src/登录…",
        "⠋ t2  Add a route          Being implemented #2  1m 05s",
        "━━━━━━───────────── 1/3 tasks · 1m 20s · $1.42",
        "hint",
    ];
    assert_eq!(texts(&board(&busy(2)), 22, 79), expected);
}

#[test]
fn tasks_that_do_not_fit_are_counted() {
    let lines = texts(&board(&busy(32)), 6, 79);
    assert_eq!((lines.len(), lines[3].as_str()), (6, "  and 29 more"));
}

#[test]
fn it_fits_a_terminal_of_any_size() {
    let busy = busy(5);
    for (rows, columns) in (0..9).flat_map(|rows| (0..90).map(move |columns| (rows, columns))) {
        let lines = board(&busy).lines(Size { rows, columns });
        assert!(lines.len() <= rows && lines.iter().all(|line| line.width() <= columns));
    }
}

#[test]
fn questions_and_a_wait_are_shown_below_the_progress() {
    let mut busy = busy(0);
    let (id, text) = ("q1".into(), "Which port?".into());
    busy.0.questions.push(Question {
        id,
        subject: Subject::Task { task: "db".into() },
        reason: ap_core::Reason::ImplementerAsks { question: text },
        actions: Vec::new(),
    });
    let cause = HoldCause::UsageLimit { agent: "mine".into() };
    busy.0.holds.insert("mine".into(), Hold { until: at(7865), cause, setbacks: 1 });
    busy.0.tasks.push(Task::new(TaskSpec::new("api", "Api")));
    busy.0.phase = Phase::Build;
    let lines = texts(&board(&busy), 22, 79);
    assert_eq!(lines[1], "1 question for `ap interact`: Which port?");
    assert!(lines[2].starts_with("Next try in 2h 10m"), "{}", lines[2]);
    assert!(lines[2].ends_with("mine is at its usage limit"), "{}", lines[2]);
}
