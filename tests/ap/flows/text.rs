//! Text of any size and in any script, and bytes that are no text at all.

use serde_json::json;

use crate::support::{assert_has, assert_lacks, gated, plan, repo};

#[test]
fn a_long_goal_arrives_whole_even_if_the_agent_talks_before_it_reads() {
    let ap = repo();
    let goal = format!("{}\nThe last line.", "Make it good. ".repeat(22_000));
    ap.write("../goal.md", &goal);
    let mut plan = gated("a", "true");
    plan["name"] = json!("");
    ap.architect_plans(&plan);
    let chatter = "seq 50000; seq 50000 >&2\n";
    ap.write("../agent.sh", format!("{chatter}{}", ap.read("../agent.sh")));

    ap.ap(&["setup", "--yes", "--file", "../goal.md"]).exits(0);

    assert!(ap.prompts("architect", "")[0].contains(&goal));
    assert!(ap.prompts("auditor", "")[0].contains(&goal));
    assert!(ap.branch().len() < 80);
}

#[test]
fn long_test_output_is_cut_with_a_pointer_to_the_whole() {
    let ap = repo();
    ap.implementer(
        "a",
        "[ $CALL = 2 ] || { touch broken; exit; }
         mv broken a.txt; wc -c <\"$(sed -n 's/.*the whole log is \\(.*\\)]$/\\1/p' $PROMPT)\" >a.txt",
    );
    let lines = "seq -f 'case %g of the suite went well, and there is a lot to say about it' 22000";
    let gate =
        format!("test ! -e broken || {{ {lines}; {lines} >&2; echo $((0 + 1)) failed; false; }}");

    ap.run_plan(&gated("a", &gate), &[]).exits(0);

    let second = &ap.prompts("implementer", "a")[1];
    assert_has(second, "case 1 of");
    assert_has(second, "\n1 failed");
    assert!(second.len() < 20_000);
    assert!(ap.on_branch("a.txt").trim().parse::<usize>().unwrap() > 3_000_000);
    assert!(ap.read(".ap/state.json").len() < 50_000);
}

#[test]
fn a_line_of_twenty_megabytes_harms_neither_the_answer_nor_the_logs() {
    let ap = repo();
    let line = "head -c 20000000 /dev/zero | tr '\\0' x; echo";
    ap.implementer("a", &format!("work; {line}; finish 'Still here.'"));
    let mut plan = plan("a");
    plan["tasks"][0]["checks"] = json!([line]);

    let run = ap.run_plan(&plan, &[]).exits(0);

    assert!(run.text().len() < 10_000);
    assert_has(&ap.git(&["log", "-1", "--format=%b", "ap/story"]), "Still here.");
    assert_eq!(ap.sh("find .ap -size +9000k"), "");
}

#[test]
fn chinese_and_emoji_make_valid_branches_commits_and_summaries() {
    let ap = repo();
    let long = "🎉登录".repeat(100);
    let plan = json!({"name": "添加登录：第一步？", "tasks": [
        {"id": "登录", "title": "添加登录页面"},
        {"id": "long", "title": long, "depends_on": ["登录"]},
    ]});
    ap.implementer("登录", r"work; printf '\345\256'; sleep 0.05; printf '\214\346\210\220\n'");
    ap.implementer("long", &format!("work; finish 'x{long}'"));

    ap.run_plan(&plan, &[]).exits(0).says("添加登录页面").never_says("\u{fffd}");

    ap.git(&["check-ref-format", "--branch", &ap.branch()]);
    assert_eq!(ap.landed(), ["登录", "long"]);
    let log = ap.git(&["log", "--format=%B", &ap.branch()]);
    assert_has(&log, "添加登录页面\n\n完成\n");
    assert_lacks(&log, "\u{fffd}");
    assert_has(&ap.prompts("reviewer", "登录")[0], "b/登录.txt");
}

#[test]
fn the_status_table_lines_up_whatever_the_script() {
    let ap = repo();
    let tasks =
        [("一二", "标题"), ("abcd", "Wide")].map(|(id, title)| json!({"id": id, "title": title}));
    ap.ap(&["setup", "--plan", &ap.plan_file(&json!({"name": "Table", "tasks": tasks}))]).exits(3);

    let table = ap.ap(&["status"]).stdout;

    let row = |title| table.lines().find(|line| line.contains(title)).unwrap();
    let narrowed = row("标题").replace("一二", "abcd").replace("标题", "Wide");
    assert_eq!(narrowed.replace(char::is_numeric, "0"), row("Wide").replace(char::is_numeric, "0"));
}

#[test]
fn escapes_and_broken_bytes_never_reach_the_terminal() {
    let ap = repo();
    let noise = r"printf '\033]0;owned\007\033[2Jnoise \377\376\n'";
    let odd_file = r#"ln -s /nowhere "$(printf 'link\033[2J')"; printf '\033[2J\377\n' >a.txt"#;
    ap.configure("limits.attempts = 1");
    ap.implementer("a", &format!("{noise}; {noise} >&2; {odd_file}"));
    ap.implementer("b", r"blocked 'No\u001b[2J.' 'Why\u001b]0;owned\u0007?'");
    ap.implementer("c", &format!(r"printf '\033[2J\377\n' >c.txt; {noise}"));
    let mut plan = gated("a b c", noise);
    plan["tasks"][2]["title"] = json!("Clear\u{1b}[2J the screen");

    let mut shown = ap.run_plan(&plan, &[]).exits(3).text();

    for command in ["status", "plan", "report", "logs", "logs a", "logs c", "diff a"] {
        shown += &ap.ap(&command.split(' ').collect::<Vec<_>>()).exits(0).text();
    }
    shown += &ap.git(&["log", "ap/story"]);
    assert_has(&shown, "noise");
    assert_lacks(&shown, "\u{1b}");
    assert_lacks(&shown, "\u{7}");
    assert_eq!(ap.sh("git show ap/story:c.txt | wc -c").trim(), "6", "files land as they are");
}
