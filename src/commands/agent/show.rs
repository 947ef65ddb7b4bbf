//! What the chat tells the user about itself: the greeting, the help, the cost and so on.

use ap_agent::{Agent, ContextUse};

use super::screen::Screen;

/// Each command with its arguments and what it does.
pub const COMMANDS: [(&str, &str, &str); 14] = [
    ("/plan", "[PROMPT]", "turn plan mode on, or off again"),
    ("/mode", "ask|plan|auto", "choose how much you are asked"),
    ("/model", "[NAME]", "show the model, or change to another on this server"),
    ("/diff", "", "show the changes that are not committed"),
    ("/undo", "[force]", "take back the edits made for the last prompt"),
    ("/clear", "", "start a new conversation"),
    ("/compact", "[FOCUS]", "replace the history with a summary"),
    ("/context", "", "show what fills the model's window"),
    ("/cost", "", "show the tokens and the cost so far"),
    ("/todos", "", "show the todo list"),
    ("/skills", "", "list the skills; /NAME ARGUMENTS uses one"),
    ("/save-skill", "[NAME]", "keep this workflow as a skill"),
    ("/help", "", "show this list"),
    ("/exit", "", "leave, as Ctrl-D does"),
];
const KEYS: [(&str, &str); 5] = [
    ("@PATH", "attach a file to your message; Tab completes it"),
    ("!COMMAND", "run a command yourself; the model sees its output"),
    ("Enter, in mid-turn", "send your line with the model's next request"),
    ("Esc or Ctrl-C", "stop the turn"),
    ("Alt-Enter", "add a line to your message"),
];

pub fn help(screen: &Screen) {
    let commands = COMMANDS.map(|(name, arguments, help)| (format!("{name} {arguments}"), help));
    for (typed, help) in commands.into_iter().chain(KEYS.map(|(key, help)| (key.into(), help))) {
        screen.line(format!("{typed:21}{help}"));
    }
}

pub fn greeting(screen: &Screen, agent: &Agent) {
    let (model, mode) = (agent.model(), agent.mode().name());
    screen.note(&format!("{model} in {mode} mode. /help lists the commands."));
    if let Some(prompt) = agent.last_prompt() {
        screen.note(&screen.fit(&format!("Going on from: {prompt}")));
        screen.todos(&agent.todos());
        match agent.last_answer() {
            Some(answer) => screen.markdown(&answer),
            None => screen.note("That turn did not finish. Say how to go on."),
        }
    }
}

/// Says what ends with a conversation, and how to come back to it.
pub fn farewell(background_commands: Vec<String>, id: Option<String>, screen: &Screen) {
    for command in background_commands {
        screen.note(&screen.fit(&format!("Stopping {command}")));
    }
    if let Some(id) = id {
        screen.note(&format!("To go on: ap agent --resume {id}"));
    }
}

pub fn context(screen: &Screen, used: ContextUse) {
    let ContextUse { system, tools, history, trigger, window } = used;
    for (name, tokens) in [("System prompt", system), ("Tools", tools), ("History", history)] {
        screen.line(format!("{name:14}{tokens:>8}"));
    }
    let total = system + tools + history;
    let percent = 100 * total / window.max(1);
    screen.line(format!("{:14}{total:>8} of {window} tokens ({percent}%)", "In all"));
    screen.note(&format!("The history is shortened at {trigger} tokens."));
}

pub fn cost(screen: &Screen, agent: &Agent) {
    let usage = agent.usage();
    let cost = usage.cost_usd.map_or("Cost unknown".into(), |cost| format!("${cost:.4}"));
    screen.line(format!(
        "{cost}: {} tokens in, {} more from the cache, {} out",
        usage.input_tokens, usage.cached_tokens, usage.output_tokens
    ));
}

pub fn todos(screen: &Screen, agent: &Agent) {
    match agent.todos().as_slice() {
        [] => screen.note("The todo list is empty."),
        todos => screen.todos(todos),
    }
}

pub fn skills(screen: &Screen, agent: &Agent) {
    for skill in agent.skills() {
        screen.line(screen.fit(&format!("/{}  {}", skill.name, skill.description)));
    }
    if agent.skills().next().is_none() {
        screen.note("No skills are loaded. /save-skill makes one for later conversations.");
    }
}
