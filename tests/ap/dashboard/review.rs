//! Reading a change, and commenting on it.

use ap_testkit::Stage;

use super::{Site, between};
use crate::support::*;

/// What a page shows of one file.
#[track_caller]
fn file<'a>(page: &'a str, path: &str) -> &'a str {
    let rest = between(page, &format!("data-path=\"{path}\">"), "</main>");
    rest.split("<details class=\"file\"").next().unwrap()
}

/// What follows the line that reads `text`, up to the next line.
#[track_caller]
fn below<'a>(page: &'a str, text: &str) -> &'a str {
    let rest = between(page, &format!("<code>{text}</code></div>"), "</main>");
    rest.split("class=\"line").next().unwrap()
}

fn commit(stage: &Stage, files: &[(&str, &str)]) {
    for (path, text) in files {
        stage.write(path, text);
    }
    stage.git(&["add", "."]);
    stage.git(&["commit", "-qm", "Add files"]);
}

fn numbers(last: u32) -> String {
    (1..=last).map(|number| format!("line {number}\n")).collect()
}

#[test]
fn every_kind_of_change_is_readable_beside_a_huge_file() {
    let (stage, paragraph) = (repo(), "这是一个很长的段落。".repeat(400));
    commit(&stage, &[("dos.txt", "one\ntwo\n"), ("run.sh", "true\n"), ("z.bin", "\0old")]);
    stage.implementer(
        "a",
        &format!(
            "awk 'BEGIN {{ for (n = 1; n <= 5000; n++) print \"line \" n }}' >big.txt
             echo '{paragraph}结束' >notes.md; printf 'one\\r\\ntwo\\r\\n' >dos.txt
             chmod +x run.sh; printf '\\0longer' >z.bin; finish Done."
        ),
    );
    stage.run_plan(&plan("a"), &[]).exits(0);
    let site = Site::open(&stage);
    let review = format!("{}/review", site.run_path());
    let page = site.page(&review);

    assert_has(file(&page, "notes.md"), &format!("{paragraph}结束"));
    assert_has(file(&page, "dos.txt"), "line endings LF → CRLF");
    assert_has(file(&page, "dos.txt"), "two<span class=\"return\"");
    assert_has(file(&page, "run.sh"), "made executable");
    assert_has(between(file(&page, "z.bin"), "Before: 4 B", "</div>"), "After: 7 B");
    assert_lacks(&page, ">line 5000<");
    let last_part = file(&page, "big.txt").rsplit("/review?").next().unwrap();
    let query = last_part.split('"').next().unwrap().replace("&amp;", "&");
    assert_has(&site.page(&format!("{review}?{query}")), ">line 5000<");
}

#[test]
fn what_judges_said_stays_at_its_line_when_later_work_moves_it() {
    let stage = repo();
    commit(&stage, &[("a.txt", &numbers(60))]);
    stage.implementer("a", "echo last >>a.txt; finish Done.");
    stage.implementer("b", "{ echo first; cat a.txt; } >new; mv new a.txt; finish Done.");
    let verdict = r#"{"verdict": "pass", "criteria": [{"criterion": 1, "met": true, "evidence": "See a.txt:30."}],
        "findings": [{"severity": "minor", "file": "a.txt", "line": 61, "problem": "Too terse"}]}"#;
    stage.reviewer("a", &format!("echo '{verdict}'"));
    stage.auditor(
        r#"printf '\211PNG\0' >"$AP_EVIDENCE/a.txt-1.png"
           echo '<script>' >"$AP_EVIDENCE/page.html"; pass"#,
    );
    stage.run_plan(&plan("a b:a"), &[]).exits(0);
    let site = Site::open(&stage);
    let run = site.run_path();
    let page = site.page(&format!("{run}/review"));

    assert_has(below(&page, "last"), "Too terse");
    assert_has(between(&page, "id=\"verdicts\"", "</details>"), ">a.txt:62<");
    assert_has(below(&page, "first"), "<img");
    let with_context = site.page(&format!("{run}/review?file=a.txt"));
    assert_has(below(&with_context, "line 30"), "criterion 1 is met");

    let name = stage.state()["ending"]["evidence"][1].as_str().unwrap().to_owned();
    let served = site.get(&format!("{run}/evidence?name={name}"));
    assert_eq!(served.header("content-type"), "text/plain; charset=utf-8");
    assert_eq!(served.body, "<script>\n");
    assert_eq!(site.get(&format!("{run}/evidence?name=../state.json")).status, 404);
}

#[test]
fn two_attempts_are_compared_without_the_work_that_landed_between_them() {
    let stage = repo();
    stage.implementer("a", "echo same >a.txt; echo \"try $CALL\" >>a.txt; finish Done.");
    stage.reviewer("a", "if [ $CALL = 1 ]; then hold review; redo 'Too terse'; else pass; fi");
    let run = stage.spawn_plan(&plan("a b"), &[]);
    stage.wait_for_task("b", "completed");
    stage.release("review");
    run.wait().exits(0);
    let site = Site::open(&stage);
    let history = &stage.state()["tasks"][0]["history"];
    let [first, second] = [0, 1].map(|at| &history[at]["job"]);
    let page = site.page(&format!("{}/t/a/diff?against={first}&attempt={second}", site.run_path()));

    assert_has(&page, "From attempt 1 to attempt 2");
    assert_has(between(file(&page, "a.txt"), "line removed", "line added"), "try <mark>1</mark>");
    assert_has(below(&page, "same"), "blocking finding, in attempt 1");
    assert_lacks(&page, "b.txt");
}

#[test]
fn comments_and_marks_outlast_the_server_and_follow_the_file() {
    let stage = repo();
    stage.implementer("a", "printf 'one\\ntwo\\n' >a.txt; finish Done.");
    stage.implementer("b", "hold b; printf 'zero\\none\\ntwo\\n' >a.txt; finish Done.");
    let run = stage.spawn_plan(&plan("a b:a"), &[]);
    stage.wait_for_task("a", "completed");
    let site = Site::open(&stage);
    let review = format!("{}/review", site.run_path());
    let form = site.form(&review, "Add the comment");
    let comment = |line| [("path", "a.txt"), ("line", line), ("text", "Say <2>")];
    assert_has(&site.post(&review, &form, &comment("3")).body, "has no line 3");
    assert_eq!(site.post(&review, &form, &comment("2")).status, 303);
    let mark = between(&site.page(&review), "name=\"read\" value=\"", "\"").to_owned();
    let marking = form.replacen(&super::encoded("intent", "comment"), "intent=mark&", 1);
    assert_eq!(site.post(&review, &marking, &[("read", &mark)]).status, 303);
    assert_has(&site.page(&review), "1 of 1 read");

    stage.release("b");
    run.wait().exits(0);
    let site = Site::open(&stage);
    assert_eq!(site.post(&review, &form, &comment("2")).status, 303);
    let page = site.page(&review);
    assert_has(below(&page, "two"), "Say &lt;2&gt;");
    assert_eq!(page.matches("not sent yet").count(), 1);
    assert_has(file(&page, "a.txt"), "changed since you read it");

    site.press(&review, "Save", &[("text", "Say three")]);
    assert_has(below(&site.page(&review), "two"), "Say three");
    site.press(&review, "Delete the comment", &[]);
    assert_lacks(&site.page(&review), "Say three");
}
