//! Loading a skill into a session: its rules, its commands and its instructions.

use jiff::Timestamp;

use crate::commands::USUAL_TIMEOUT;
use crate::permissions::{Decision, Need, Rules};
use crate::session::Session;
use crate::{Event, Skill, WrittenRules};

impl Session {
    pub(crate) async fn load_skill(
        &self,
        skill: &Skill,
        arguments: &str,
    ) -> Result<String, String> {
        let instructions = self.activate(skill, arguments).await?;
        self.note_skill(skill, &instructions);
        Ok(instructions)
    }

    pub(crate) fn note_skill(&self, skill: &Skill, instructions: &str) {
        self.notes.borrow_mut().load(&skill.path, instructions);
        self.count_use(skill);
    }

    pub(crate) fn count_use(&self, skill: &Skill) {
        let store = self.shared.skill_store.as_ref();
        if let Some(Err(error)) = store.map(|store| store.count_use(&skill.name, Timestamp::now()))
        {
            self.report(Event::Warning(&format!("a skill's use was not counted: {error}")));
        }
    }

    /// Puts the skill's rules in force, runs its commands and gives its instructions.
    pub(crate) async fn activate(&self, skill: &Skill, arguments: &str) -> Result<String, String> {
        let (places, header) = (&self.shared.places, &skill.header);
        let trusted = !skill.from_project || self.shared.trusted;
        let written = WrittenRules {
            allow: if trusted { header.allowed_tools.0.clone() } else { Vec::new() },
            deny: header.disallowed_tools.0.clone(),
            ask: Vec::new(),
        };
        let rules = Rules::parse(&written, &places.project, places)?;
        self.shared.permissions.borrow_mut().passing_rules.extend(rules);

        let run = async |command: &str, script: String| {
            // The file may have changed since the user saw its commands.
            if !trusted || !skill.commands.iter().any(|known| known == command) {
                return format!("[`{command}` was not run: the user has not trusted it]");
            }
            let need = Need::Run { command, folder: &places.cwd };
            let decision = self.shared.permissions.borrow().decide("Bash", &need, self.only_reads);
            match decision {
                Decision::Deny(why) | Decision::Caution(why) | Decision::NotInPlanMode(why) => {
                    format!("[`{command}` was not run: {why}]")
                }
                Decision::Allow | Decision::Ask => {
                    let ran = self.run_script(&script, self.usual_access(), USUAL_TIMEOUT).await;
                    ran.unwrap_or_else(|failure| failure)
                }
            }
        };
        let instructions = skill.instructions(arguments, run).await;
        let cannot = |cause| format!("Cannot load {}: {cause}.", skill.path.display());
        instructions.map(|text| self.shared.hide_key(text)).map_err(cannot)
    }
}
