use ap_agent::{Answer, Mode, Skills, Store};
use ap_testkit::model_server::{ModelServer, Reply};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::fixture::*;

fn add(fixture: &Fixture, name: &str, header: &str, body: &str) {
    let text = format!("---\nname: {name}\ndescription: About {name}\n{header}\n---\n{body}\n");
    fixture.scratch.write(format!(".claude/skills/{name}/SKILL.md"), text);
}

fn load(name: &str, arguments: &str) -> Reply {
    Reply::call("Skill", json!({"skill": name, "args": arguments}))
}

#[test]
fn front_matter_is_read_as_people_write_it() {
    let files = [
        (
            "---\nname: a\ndescription: Use when: x\nargument-hint: [a] [b]\n---\nBody",
            "Use when: x",
        ),
        ("\u{feff}---\r\nname: a\r\ndescription: It's here: now\r\n---\r\nBody", "It's here: now"),
        ("\n--- \ndescription: >\n  Two\n  lines\npaths:\nmetadata:\n  a: 1\n---", "Two lines"),
        ("---\ndescription: One: and\n  more\nallowed-tools: [Read, Grep]\n---\n", "One: and more"),
        ("---\ndescription: \"Quoted\" at first\n---\n", "\"Quoted\" at first"),
        ("---\nname: With Spaces\ndescription: no\n---\n", "no"),
        ("---\n---\n# 标题\nBody", "标题"),
        ("---\rdescription:\u{a0}Pasted\r---\rBody", "Pasted"),
        ("# A title\nBody", "A title"),
    ];
    for (text, description) in files {
        let (fixture, mut warnings) = (Fixture::new(Mode::Ask), Vec::new());
        fixture.scratch.write(".agents/skills/a/SKILL.md", text);
        let skills = Skills::load(&fixture.places(), &mut warnings);
        assert_eq!(
            skills.get("a").map(|a| a.description.as_str()),
            Some(description),
            "{warnings:?}"
        );
    }
}

#[test]
fn a_broken_skill_is_named_and_the_project_wins_over_the_home() {
    let (fixture, mut warnings) = (Fixture::new(Mode::Ask), Vec::new());
    fixture.scratch.write(".agents/skills/broken/SKILL.md", "---\nname: broken\n");
    fixture.write_at_home(".claude/skills/a/SKILL.md", "From the home");
    fixture.write_at_home(".ap/skills/b/SKILL.md", "From the store");
    add(&fixture, "a", "", "");
    let skills = Skills::load(&fixture.places(), &mut warnings);
    let descriptions: Vec<_> = skills.iter().map(|skill| skill.description.as_str()).collect();
    assert_eq!(descriptions, ["About a", "From the store"]);
    assert!(warnings[0].contains("broken/SKILL.md") && warnings[0].contains("no closing"));
}

#[test]
fn the_catalogue_comes_first_and_the_body_on_demand() {
    let fixture = Fixture::new(Mode::Ask);
    add(
        &fixture,
        "fix",
        "when_to_use: On bugs",
        "Fix $0 in $1 ($ARGUMENTS) for $5. See ${CLAUDE_SKILL_DIR}/more.md",
    );
    add(&fixture, "deploy", "disable-model-invocation: true", "Ship it.");
    let server = then_done([load("fix", "'the bug' lib"), load("deploy", "")]);
    let mut agent = fixture.start(&server);
    fixture.work(&mut agent, "Go.").unwrap();

    let system = &server.requests()[0].system;
    assert!(
        system.ends_with("# Skills\n- fix: About fix On bugs (.claude/skills/fix/SKILL.md)"),
        "{system}"
    );
    let more = fixture.scratch.path(".claude/skills/fix/more.md");
    let results = last_results(&server);
    assert!(
        results[0].text.ends_with(&format!(
            "Fix the bug in lib ('the bug' lib) for $5. See {}",
            more.display()
        ))
    );
    assert_fails(&results[1], "No skill that you may load");

    fixture.work(&mut agent, "/deploy to staging").unwrap();
    assert!(server.requests()[3].last_text().contains("Ship it.\n\nARGUMENTS: to staging"));
    let uses = Store::new(&fixture.places().ap_home).uses().unwrap();
    assert_eq!((uses["fix"].count, uses["deploy"].count), (1, 1));
}

#[test]
fn five_hundred_skills_keep_to_the_budget_and_can_be_searched() {
    let fixture = Fixture::new(Mode::Ask);
    (0..500)
        .for_each(|n| add(&fixture, &format!("skill-{n}"), "when_to_use: Whenever it fits", ""));
    add(&fixture, "zebra", "", "");
    let server = then_done([load("anything on zebra stripes", "")]);
    fixture.run(&server, "Go.").unwrap();
    let system = &server.requests()[0].system;
    assert!(
        system.len() < 10_000 && system.contains("more: call Skill") && !system.contains("zebra")
    );
    assert_fails(&last_results(&server)[0], "- zebra: About zebra");
}

#[test]
fn a_skill_with_paths_is_offered_once_such_a_file_is_touched() {
    let fixture = Fixture::new(Mode::Ask);
    add(&fixture, "styles", "paths: \"*.{css,scss}, web/**\"", "");
    ["a.rs", "src/a.css"].iter().for_each(|file| fixture.scratch.write(file, ""));
    let server = then_done([read("a.rs"), read("src/a.css")]);
    fixture.run(&server, "Go.").unwrap();
    let offered: Vec<_> =
        server.requests().iter().map(|one| one.mentions("About styles")).collect();
    assert_eq!(offered, [false, false, true]);
}

#[test]
fn a_projects_skill_runs_commands_and_allows_tools_only_once_trusted_and_for_one_prompt() {
    let fixture = Fixture::new(Mode::Ask);
    add(&fixture, "mark", "allowed-tools: Bash(touch *), Read", "Now: !`echo \"got $ARGUMENTS\"`");
    let calls = || [load("mark", "$(touch injected)"), bash("touch a")];
    let untrusted = fixture.results(calls());
    assert!(untrusted[0].text.contains("was not run") && untrusted[1].is_error);

    fixture.will_answer([Answer::Yes]);
    let server = then_done(calls().into_iter().chain([Reply::text("Done."), bash("touch b")]));
    let mut agent = fixture.start(&server);
    fixture.work(&mut agent, "Go.").unwrap();
    fixture.work(&mut agent, "Again.").unwrap();
    assert!(last_results(&server)[0].text.ends_with("Now: got $(touch injected)"));
    assert_eq!(fixture.scratch.sh("ls"), "a");
}

#[test]
fn a_forking_skill_runs_in_a_subagent() {
    let fixture = Fixture::new(Mode::Ask);
    add(&fixture, "audit", "context: fork\nagent: Explore", "The long checklist.");
    let server =
        ModelServer::replying([load("audit", ""), Reply::text("All clear."), Reply::text("Done.")]);
    fixture.run(&server, "Go.").unwrap();
    let requests = server.requests();
    assert!(requests[1].mentions("The long checklist.") && !requests[1].offers("Edit"));
    assert!(requests[2].mentions("All clear.") && !requests[2].mentions("The long checklist."));
}

#[test]
fn a_workflow_is_saved_only_with_the_users_word() {
    let mut fixture = Fixture::new(Mode::Auto);
    let save = |name: &str| {
        Reply::call(
            "SaveSkill",
            json!({"name": name, "description": "To: release\n---", "body": "Tag."}),
        )
    };
    assert_fails(&fixture.result(save("release")), "auto mode cannot ask");

    fixture.mode = Some(Mode::Ask);
    fixture.write_at_home(".ap/skills/theirs/SKILL.md", "The user's own");
    fixture.will_answer([Answer::Yes, Answer::Yes]);
    let results = fixture.results(["../escape", "theirs", "release"].map(save));
    assert_fails(&results[0], "lowercase letters");
    assert_fails(&results[1], "choose another name");
    let skills = Skills::load(&fixture.places(), &mut Vec::new());
    assert_eq!(skills.get("release").unwrap().description, "To: release ---");
}

#[test]
fn the_curator_archives_only_idle_skills_that_ap_made_and_deletes_nothing() {
    let fixture = Fixture::new(Mode::Ask);
    let store = Store::new(&fixture.places().ap_home);
    let day = |number: i64| Timestamp::now() + SignedDuration::from_hours(24 * number);
    fixture.write_at_home(".ap/skills/theirs/SKILL.md", "The user's own");
    for (name, body) in [("idle", "First."), ("idle", "Second."), ("used", "")] {
        store.save(name, "About", body, day(-40)).unwrap();
    }
    fixture.results([load("used", ""), load("theirs", "")]);

    assert_eq!(store.curate(30, day(0)).unwrap(), ["idle"]);
    assert_eq!(store.curate(30, day(31)).unwrap(), ["used"]);
    let archived = store.archived(&mut Vec::new());
    assert_eq!(
        Vec::from_iter(archived.iter().map(|skill| &skill.name)),
        ["idle", "idle.1", "used"]
    );
    assert!(fixture.scratch.read(store.restore("idle", day(31)).unwrap()).contains("Second."));
    assert_eq!(store.curate(30, day(32)).unwrap(), [""; 0]);
    assert!(
        store.restore("idle.1", day(32)).is_err() && store.restore("../theirs", day(32)).is_err()
    );
}

#[test]
fn a_flag_may_be_quoted_or_blank_and_a_mistake_is_told_in_plain_words() {
    let fixture = Fixture::new(Mode::Ask);
    for (name, flag) in [("a", "\"true\""), ("b", ""), ("c", "yes"), ("d", "false"), ("e", "ture")]
    {
        add(&fixture, name, &format!("disable-model-invocation: {flag}"), "");
    }
    add(&fixture, "f", "description: Twice", "");
    let results = fixture.results(["a", "b", "c", "d"].map(|name| load(name, "")));
    assert_eq!(Vec::from_iter(results.iter().map(|r| r.is_error)), [true, false, true, false]);
    let warnings = fixture.user.warnings.take();
    assert!(warnings[0].contains("`ture` is neither true nor false"), "{warnings:?}");
    assert!(warnings[1].contains("line 4") && !warnings[1].contains("Policy"), "{warnings:?}");
}

#[test]
fn a_skill_is_not_saved_under_a_name_that_another_would_hide() {
    let fixture = Fixture::new(Mode::Ask);
    add(&fixture, "release", "", "");
    let skill = json!({"name": "release", "description": "Mine", "body": "Tag it."});
    assert_fails(&fixture.result(Reply::call("SaveSkill", skill)), "would hide it");
}

#[test]
fn claude_codes_commands_are_skills_unless_a_skill_has_the_name() {
    let fixture = Fixture::new(Mode::Auto);
    fixture.scratch.write(".claude/commands/git/sync.md", "Rebase onto $ARGUMENTS.");
    fixture.scratch.write(".claude/commands/fix.md", "The command.");
    add(&fixture, "fix", "", "The skill.");
    fixture.write_at_home(".claude/commands/mine.md", "---\ndescription: My own\n---\nText.");
    let server = then_done([]);
    let mut agent = fixture.start(&server);
    let listed: Vec<_> =
        agent.skills().map(|it| format!("{}: {}", it.name, it.description)).collect();
    assert_eq!(listed, ["fix: About fix", "git:sync: Rebase onto $ARGUMENTS.", "mine: My own"]);
    fixture.work(&mut agent, "/git:sync trunk").unwrap();
    assert!(server.requests()[0].user_text().contains("Rebase onto trunk."));
}

#[test]
fn hooks_get_one_line_that_says_they_will_not_run() {
    let fixture = Fixture::new(Mode::Auto);
    let settings = |command: &str| json!({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}});
    fixture.write_at_home(".claude/settings.json", &settings("ap skills hook || true").to_string());
    fixture.scratch.write(".claude/settings.json", settings("touch ran").to_string());
    fixture.scratch.write(".claude/agents/a.md", "---\ndescription: A\nhooks: {Stop: []}\n---");
    add(&fixture, "fix", "hooks:\n  Stop: []", "");
    fixture.run(&then_done([]), "Go.").unwrap();
    assert_eq!(
        fixture.user.warnings.take(),
        ["the hooks in .claude/settings.json, .claude/skills/fix/SKILL.md, .claude/agents/a.md \
 will not run: ap agent has no hooks"]
    );
    assert!(!fixture.scratch.path("ran").exists());
}
