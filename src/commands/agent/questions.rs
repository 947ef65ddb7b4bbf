//! Asks the user about a call, a plan or a project.

use ap_agent::{Answer, Question};
use ap_guard::printable;
use console::style;
use rustyline::DefaultEditor;

use super::screen::Screen;

type Choice<'a> = (&'a str, &'a str, Answer);

pub fn ask(screen: &Screen, question: Question<'_>) -> Answer {
    let yes = ("yes", "", Answer::Yes);
    match question {
        Question::Permission { action, diff, caution, always } => {
            diff.into_iter().for_each(|diff| show_diff(screen, diff));
            screen.line(format!(
                "{} {}",
                style("Allow?").yellow().bold(),
                style(visible(action)).bold()
            ));
            caution.into_iter().for_each(|why| screen.line(style(visible(why)).yellow()));
            let always = always.map(|what| ("always", what, Answer::Always));
            choose(screen, &Vec::from_iter([Some(yes), always].into_iter().flatten()))
        }
        Question::Plan(plan) => {
            screen.line(visible(plan.trim()));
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
    }
}

/// Takes a whole line, so that a stray key approves nothing.
fn choose(screen: &Screen, choices: &[Choice<'_>]) -> Answer {
    let choices = [choices, &[("no", "or type what to do instead", Answer::No(None))]].concat();
    let offers = choices.iter().map(|(word, meaning, _)| {
        let meaning = if meaning.is_empty() { String::new() } else { format!(" ({meaning})") };
        format!("[{}]{}{}", &word[..1], &word[1..], style(meaning).dim())
    });
    screen.line(offers.collect::<Vec<_>>().join("  "));
    let Ok(mut editor) = DefaultEditor::new() else { return Answer::Nobody };
    loop {
        let Ok(line) = editor.readline("? ") else { return Answer::No(None) };
        let typed = line.trim().to_lowercase();
        match choices.iter().find(|(word, ..)| *word == typed || word[..1] == typed) {
            Some((.., answer)) => return answer.clone(),
            None if typed.chars().count() > 1 => return Answer::No(Some(line.trim().into())),
            None => {}
        }
    }
}

fn show_diff(screen: &Screen, diff: &str) {
    for line in diff.lines().map(visible) {
        match line.chars().next() {
            Some('+') => screen.line(style(line).green()),
            Some('-') => screen.line(style(line).red()),
            Some('@') => screen.line(style(line).dim()),
            _ => screen.line(line),
        }
    }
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
