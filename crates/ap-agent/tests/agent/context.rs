use std::sync::atomic::{AtomicUsize, Ordering};

use ap_agent::{Answer, Error, Mode, Reduction};
use ap_model::Api;
use ap_testkit::model_server::{Block, ModelServer, Options, Reply, Request};
use serde_json::json;

use crate::fixture::*;

const TASK: &str = "Port the parser; keep “déjà vu” and 中文 as they are.";

fn window(tokens: u64) -> Options {
    Options { window: tokens, ..Options::default() }
}

/// Makes `rounds` calls, and answers each request for a summary with `summary`.
fn working(
    options: Options,
    rounds: usize,
    summary: Reply,
    call: impl Fn(usize) -> Reply + Send + Sync + 'static,
) -> ModelServer {
    let made = AtomicUsize::new(0);
    ModelServer::start_with(options, move |request| {
        if request.forbids_calls {
            return summary.clone();
        }
        let round = made.fetch_add(1, Ordering::Relaxed);
        if round < rounds { call(round) } else { Reply::text("Done.") }
    })
}

/// No stub can shorten this round, since its bulk is in the call.
fn big_write(round: usize) -> Reply {
    write("out", &format!("round {round} ").repeat(300))
}

fn after_first_summary(server: &ModelServer) -> Request {
    let requests = server.requests();
    let asked = requests.iter().position(|request| request.forbids_calls).unwrap();
    requests[asked + 1].clone()
}

#[test]
fn a_thousand_rounds_fit_a_small_window_and_mostly_hit_the_cache() {
    let fixture = Fixture::new(Mode::Auto);
    fixture.scratch.write("source", "let value = compute(input, options);\n".repeat(2_000));
    let options = Options { keeps_requests: false, ..window(32_000) };
    let server = working(options, 1_000, Reply::text("So far, so good."), |round| {
        let (thought, offset) = (Reply::thinking("Next."), round + 1);
        match round % 4 {
            0 => thought
                .and_call("Write", json!({"file_path": "out", "content": "x = 1\n".repeat(80)})),
            _ => thought.and_call(
                "Read",
                json!({"file_path": "source", "offset": offset, "limit": 20 + round % 90}),
            ),
        }
    });
    assert_eq!(fixture.run(&server, TASK).unwrap(), done());

    let stats = server.stats();
    assert!(stats.requests > 1_000 && stats.cache_share() >= 0.85, "{stats:?}");
    let reductions = fixture.user.reductions.borrow();
    assert!(reductions.contains(&Reduction::Summary) && !reductions.contains(&Reduction::Trim));
    let journal = fixture.scratch.sh("cat ../home/.ap/conversations/*/conversation.jsonl");
    assert!(journal.len() < 300_000, "only the current history is held");
}

#[test]
fn huge_parallel_and_chinese_results_never_overflow_on_any_api() {
    for api in Api::ALL {
        let mut fixture = Fixture::new(Mode::Auto);
        fixture.api = api;
        fixture.scratch.write("chinese", "上下文管理必须在每次请求之前检查大小。\n".repeat(3_000));
        fixture.scratch.write("line", "🦀".repeat(100_000));
        let server = working(window(8_000), 12, Reply::text("摘要。"), |round| {
            let first = Reply::thinking("想。").and_call("Bash", json!({"command": "cat line"}));
            let reads = (0..round % 5).map(|n| json!({"file_path": "chinese", "offset": n + 1}));
            reads.fold(first, |reply, input| reply.and_call("Read", input))
        });
        assert_eq!(fixture.run(&server, TASK).unwrap(), done());
        assert!(server.requests().iter().all(|request| request.mentions(TASK)));
    }
}

#[test]
fn a_huge_result_goes_to_disk_before_it_is_first_sent_and_can_be_read_there() {
    let server = ModelServer::start(|request| match request.results().as_slice() {
        [] => bash("seq 200000"),
        [preview] => {
            let path = preview.text.split_once("are in ").unwrap().1.split_once(']').unwrap().0;
            Reply::call("Read", json!({"file_path": path, "offset": 100_000, "limit": 1}))
        }
        _ => Reply::text("Done."),
    });
    Fixture::new(Mode::Auto).run(&server, "Go.").unwrap();
    let results = last_results(&server);
    assert!(results[0].text.len() < 10_000 && results[0].text.ends_with("\n200000"));
    assert!(results[1].text.starts_with("100000\t100000\n"), "{}", results[1].text);
}

#[test]
fn stubs_come_before_a_summary() {
    let fixture = Fixture::new(Mode::Auto);
    fixture.scratch.write("source", "some line of code\n".repeat(300));
    fixture.run(&working(window(32_000), 20, Reply::empty(), |_| read("source")), TASK).unwrap();
    assert_eq!(*fixture.user.reductions.borrow(), [Reduction::Micro]);
}

#[test]
fn task_rules_todos_skills_and_files_return_verbatim_after_a_summary() {
    let fixture = Fixture::new(Mode::Auto);
    fixture.scratch.write("AGENTS.md", "Rule: tabs, never spaces.");
    fixture.scratch.write("lib/CLAUDE.md", "Rule: no panics in lib.");
    fixture.scratch.write("lib/small", "A small file.");
    fixture.scratch.write(
        ".agents/skills/port/SKILL.md",
        "---\ndescription: Ports\n---\nPort in three steps.",
    );
    let server = working(window(16_000), 25, Reply::text("The summary."), |round| match round {
        0 => Reply::call("Skill", json!({"skill": "port"}))
            .and_call("TodoWrite", todos("Port the lexer")),
        1 => read("lib/small"),
        _ => big_write(round),
    });
    fixture.run(&server, TASK).unwrap();

    let request = after_first_summary(&server);
    assert_eq!(request.messages.len(), 1);
    let rules = ["Rule: tabs, never spaces.", "Rule: no panics in lib.", "Port in three steps."];
    for kept in
        rules.iter().chain(&[TASK, "[in_progress] Port the lexer", "A small file.", "The summary."])
    {
        assert!(request.mentions(kept), "{kept}");
    }
}

#[test]
fn the_history_stays_when_a_summary_fails_or_is_empty() {
    for summary in [Reply::text(" \n"), Reply::error(400, "invalid_request_error", "no")] {
        let fixture = Fixture::new(Mode::Auto);
        let server = working(window(32_000), 45, summary, big_write);
        assert_eq!(fixture.run(&server, TASK).unwrap(), done());

        let request = after_first_summary(&server);
        assert_eq!(request.calls().len(), request.number - 1);
        assert!(server.requests().iter().filter(|request| request.forbids_calls).count() <= 4);
        assert!(fixture.user.warnings.borrow()[0].starts_with("no summary was made"));
        // Only when nothing else would fit do old turns go, and then to disk.
        assert_eq!(*fixture.user.reductions.borrow(), [Reduction::Trim]);
        assert!(server.requests().last().unwrap().mentions(TASK));
        fixture.scratch.sh("grep -rq 'round 0 round 0' ../home/.ap/conversations/*/kept");
    }
}

#[test]
fn a_window_that_the_server_never_stated_is_learnt_from_its_complaint() {
    for api in Api::ALL {
        let mut fixture = Fixture::new(Mode::Auto);
        fixture.api = api;
        let options = Options { states_window: false, ..window(10_000) };
        let server = working(options, 40, Reply::text("The summary."), big_write);
        assert_eq!(fixture.work(&mut fixture.start(&server), TASK).unwrap(), done());
        assert!((1..=3).contains(&server.stats().rejections.len()), "{:?}", server.stats());
    }
}

#[test]
fn reduction_that_gains_nothing_stops() {
    let fixture = Fixture::new(Mode::Auto);
    let glob = |_| Reply::call("Glob", json!({"pattern": "*"}));
    let server = working(window(16_000), 5, Reply::text("The summary."), glob);
    assert_eq!(fixture.run(&server, &"word ".repeat(8_400)).unwrap(), done());
    assert_eq!(server.stats().requests, 6);

    let too_long = Reply::error(400, "invalid_request_error", "prompt is too long");
    let server = ModelServer::replying([too_long]);
    assert!(matches!(
        fixture.run(&server, TASK),
        Err(Error::Model(ap_model::Error::Overflow { .. }))
    ));
    assert!(server.stats().requests <= 5, "{:?}", server.stats());
}

#[test]
fn a_prompt_that_cannot_fit_is_refused_and_the_conversation_goes_on() {
    let fixture = Fixture::new(Mode::Auto);
    let server = working(window(8_000), 0, Reply::empty(), big_write);
    let mut agent = fixture.start(&server);
    let refused = fixture.work(&mut agent, &"长".repeat(9_000));
    assert!(matches!(refused, Err(Error::PromptTooLong { window: 8_000, .. })));
    assert_eq!(fixture.work(&mut agent, TASK).unwrap(), done());
    assert_eq!(server.stats().rejections, [""; 0]);
}

/// Works on the task, compacts, says "hi" and returns the request that carries the greeting.
fn greeting_after_compacting(fixture: &Fixture, window_tokens: u64, calls: Vec<Reply>) -> Request {
    let calls = [calls, (0..3).map(big_write).collect()].concat();
    let summary = Reply::text("The summary.");
    let server = working(window(window_tokens), calls.len(), summary, move |n| calls[n].clone());
    let mut agent = fixture.start(&server);
    fixture.work(&mut agent, TASK).unwrap();
    assert!(fixture.runtime.block_on(agent.compact("")).unwrap());
    assert_eq!(agent.last_answer().as_deref(), Some("The summary."));
    fixture.work(&mut agent, "hi").unwrap();
    server.requests().pop().unwrap()
}

#[test]
fn after_compacting_by_hand_the_finished_request_is_not_taken_up_again() {
    let text = greeting_after_compacting(&Fixture::new(Mode::Auto), 32_000, Vec::new()).user_text();
    assert!(text.contains(&format!("# An earlier request\n{TASK}")) && text.ends_with("hi"));
    assert!(!text.contains("Go on from") && !text.contains("current request"), "{text}");
}

#[test]
fn what_the_user_says_in_mid_turn_outlives_a_summary() {
    let fixture = Fixture::with_user(Mode::Ask);
    let answers =
        [Answer::No(Some("Use tabs.".into())), Answer::Said("8080".into()), Answer::Always];
    fixture.will_answer(answers);
    fixture.user.steering.replace(vec!["And be brief.".into()]);
    let ask = Reply::call("AskUserQuestion", json!({"questions": [{"question": "Port?"}]}));
    let request = greeting_after_compacting(&fixture, 32_000, vec![write("a", ""), ask]);
    assert!(request.results().is_empty());
    for kept in ["refused `Write a`, and said: Use tabs.", "answered: 8080", "And be brief."] {
        assert!(request.mentions(kept), "{kept} is not in {}", request.user_text());
    }
}

#[test]
fn a_long_instruction_with_a_refusal_is_neither_stubbed_nor_snipped() {
    let mut fixture = Fixture::new(Mode::Ask);
    fixture.rules.ask.push("Read(private)".into());
    let instruction = "Leave that file alone. ".repeat(30);
    fixture.will_answer([Answer::No(Some(instruction.clone()))]);
    fixture.scratch.write("source", "some line of code\n".repeat(300));
    let look = |round| read(if round == 0 { "private" } else { "source" });
    let server = working(window(32_000), 25, Reply::empty(), look);
    fixture.run(&server, TASK).unwrap();
    assert!(!fixture.user.reductions.borrow().is_empty());
    assert!(last_results(&server)[0].text.ends_with(&instruction));
}

#[test]
fn a_file_that_does_not_fit_a_small_window_is_named_and_not_shown_as_empty() {
    let fixture = Fixture::new(Mode::Auto);
    fixture.scratch.write("large", "some line of code\n".repeat(150));
    fixture.scratch.write("small", "A small file.");
    let text =
        greeting_after_compacting(&fixture, 9_000, vec![read("large"), read("small")]).user_text();
    let (restated, left_out) = text.split_once("# Files left out here").unwrap();
    assert_eq!(restated.matches("# Recently read").count(), 1);
    assert!(restated.contains("small\nA small file.") && left_out.contains("/large\n"), "{text}");
}

#[test]
fn no_round_of_tool_calls_goes_on_without_its_thinking() {
    let mut fixture = Fixture::new(Mode::Auto);
    fixture.api = Api::Anthropic;
    fixture.scratch.write("source", "some line of code\n".repeat(300));
    let look = |_| Reply::thinking("Next.").and_call("Read", json!({"file_path": "source"}));
    let server = working(window(32_000), 20, Reply::empty(), look);
    assert_eq!(fixture.run(&server, TASK).unwrap(), done());
    assert_eq!(*fixture.user.reductions.borrow(), [Reduction::Micro]);
    for request in server.requests().iter().filter(|it| !it.last_results().is_empty()) {
        let calling = &request.messages[request.messages.len() - 2];
        assert!(matches!(calling.blocks[0], Block::Thinking { .. }), "{calling:?}");
    }
}
