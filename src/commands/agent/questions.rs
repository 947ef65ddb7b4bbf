//! Asks the user about a call, a plan or a project, and passes on the model's own questions.

use ap_agent::{Answer, ModelQuestion, Question};
use ap_guard::printable;
use console::style;
use rustyline::{Cmd, Config, DefaultEditor, KeyCode, KeyEvent, Modifiers};

use super::screen::Screen;
use crate::terminal::discard_typed_ahead;

/// An Esc that nothing follows for this long is the key, and not the start of a sequence.
const ESCAPE_PATIENCE_MILLIS: u16 = 50;

type Choice<'a> = (&'a str, &'a str, Answer);

pub fn ask(screen: &Screen, question: Question<'_>) -> Answer {
    let yes = ("yes", "", Answer::Yes);
    match question {
        Question::Permission { action, diff, caution, always } => {
            if let Some(diff) = diff {
                screen.diff(diff.lines().map(visible));
                screen.note_approved(diff);
            }
            screen.line(format!(
                "{} {}",
                style("Allow?").yellow().bold(),
                style(visible(action)).bold()
            ));
            for row in caution.iter().flat_map(|why| screen.wrap(&visible(why))) {
                screen.line(style(row).yellow());
            }
            let always = always.map(|what| ("always", what, Answer::Always));
            choose(screen, &Vec::from_iter([Some(yes), always].into_iter().flatten()))
        }
        Question::Plan(plan) => {
            screen.markdown(&visible(plan.trim()));
            screen.line(style("Carry out this plan?").yellow().bold());
            let auto = ("auto", "with no questions", Answer::Always);
            choose(screen, &[yes, auto, ("run", "hand it to `ap setup`", Answer::HandOver)])
        }
        Question::Trust(powers) => {
            screen.line("This project's own files ask to:");
            powers.iter().for_each(|power| screen.line(format!("  {}", visible(power))));
            screen.line(style("Do you trust it?").yellow().bold());
            choose(screen, &[yes])
        }
        Question::FromModel(question) => ask_for_model(screen, question),
    }
}

/// Takes a whole line, so that a stray key approves nothing.
fn choose(screen: &Screen, choices: &[Choice<'_>]) -> Answer {
    let choices = [choices, &[("no", "or type what to do instead", Answer::No(None))]].concat();
    let offers = choices.iter().map(|(word, meaning, _)| {
        let meaning = if meaning.is_empty() { String::new() } else { format!(" ({meaning})") };
        format!("[{}]{}{}", &word[..1], &word[1..], style(meaning).dim())
    });
    let offers: Vec<_> = offers.collect();
    let fits = console::measure_text_width(&offers.join("  ")) <= screen.width();
    screen.line(offers.join(if fits { "  " } else { "\n" }));
    loop {
        let Some(line) = read_answer("? ") else { return Answer::No(None) };
        let typed = line.to_lowercase();
        match choices.iter().find(|(word, ..)| *word == typed || word[..1] == typed) {
            Some((.., answer)) => return answer.clone(),
            None if typed.chars().count() > 1 => return Answer::No(Some(line)),
            None => {}
        }
    }
}

fn ask_for_model(screen: &Screen, asked: &ModelQuestion) -> Answer {
    let topic = asked.header.as_ref().map(|header| format!("{header}: ")).unwrap_or_default();
    for row in screen.wrap(&format!("{topic}{}", asked.question)) {
        screen.line(style(row).yellow().bold());
    }
    for (option, number) in asked.options.iter().zip(1..) {
        let about = option.description.as_ref().map(|it| format!(": {it}")).unwrap_or_default();
        screen.line(screen.wrap(&format!("  {number}. {}{about}", option.label)).join("\n"));
    }
    screen.note(match (asked.options.len(), asked.multi_select) {
        (0, _) => "Type your answer.",
        (_, false) => "Type a number, or your own answer.",
        (_, true) => "Type one or more numbers, or your own answer.",
    });
    loop {
        let Some(line) = read_answer("? ") else { return Answer::No(None) };
        let label = |word: &str| {
            Some(asked.options.get(word.parse::<usize>().ok()?.checked_sub(1)?)?.label.as_str())
        };
        let words = line.split([',', ' ']).filter(|word| !word.is_empty());
        match words.map(label).collect::<Option<Vec<_>>>().as_deref() {
            None => return Answer::Said(line),
            Some([]) => {}
            Some([_, _, ..]) if !asked.multi_select => screen.note("Pick only one."),
            Some(labels) => return Answer::Said(labels.join(", ")),
        }
    }
}

/// Reads a line that was typed after the question appeared. Returns `None` if the user backs out
/// with Esc, Ctrl-C or Ctrl-D.
pub fn read_answer(prompt: &str) -> Option<String> {
    let config = Config::builder().keyseq_timeout(Some(ESCAPE_PATIENCE_MILLIS)).build();
    let mut editor = DefaultEditor::with_config(config).ok()?;
    editor.bind_sequence(KeyEvent(KeyCode::Esc, Modifiers::NONE), Cmd::Interrupt);
    discard_typed_ahead();
    Some(editor.readline(prompt).ok()?.trim().to_owned())
}

/// Spells control characters out. Dropping an escape sequence would hide what it holds from the
/// very person who is to approve it.
fn visible(text: &str) -> String {
    let spell = |char: char| {
        let alone = char.to_string();
        if printable(&alone) == alone { alone } else { char.escape_default().to_string() }
    };
    text.chars().map(spell).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn nothing_can_hide_in_what_is_approved() {
        let command = "ls \x1b]0; rm -r 文件 \x07\r\u{202e}\n\tpwd";
        assert_eq!(super::visible(command), "ls \\u{1b}]0; rm -r 文件 \\u{7}\\r\\u{202e}\n\tpwd");
    }
}
