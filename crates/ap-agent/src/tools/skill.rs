//! `Skill` and `SaveSkill`.

use jiff::Timestamp;
use serde::Deserialize;

use super::bash::USUAL_TIMEOUT;
use super::change::diff;
use crate::permissions::{Decision, Need, Rules};
use crate::session::Session;
use crate::{Event, Skill, WrittenRules, disk, personas};

#[derive(Deserialize)]
pub(super) struct Load {
    skill: String,
    args: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Save {
    name: String,
    description: String,
    body: String,
}

impl Session {
    pub(super) async fn skill(&self, load: Load, budget: u64) -> Result<String, String> {
        let (name, skills) = (load.skill.trim().trim_start_matches('/'), &self.shared.skills);
        let Some(skill) = skills.for_model().find(|skill| skill.name == name) else {
            let like = skills.search(name, &self.shared.places);
            return Err(format!("No skill that you may load has this name.{like}"));
        };
        self.permit("Skill", &Need::Start(name), name, || None)?;
        self.use_skill(skill, load.args.as_deref().unwrap_or_default(), budget).await
    }

    /// A skill's instructions or, if it forks, the report of the subagent that followed them.
    pub(crate) async fn use_skill(
        &self,
        skill: &Skill,
        arguments: &str,
        budget: u64,
    ) -> Result<String, String> {
        if !skill.forks() || !self.tools.iter().any(|tool| tool.name == "Agent") {
            return self.load_skill(skill, arguments).await;
        }
        let kind = skill.header.agent.as_deref().unwrap_or(personas::DEFAULT);
        let persona = self.shared.personas.get(kind)?;
        let id = self.recruit(persona).await?;
        let rules_before = self.shared.permissions.borrow().passing_rules.clone();
        let report = match self.activate(skill, arguments).await {
            Ok(instructions) => self.delegate(&id, &instructions, false, budget).await,
            Err(failure) => Err(failure),
        };
        self.shared.permissions.borrow_mut().passing_rules = rules_before;
        self.count_use(skill);
        report.map(|report| format!("A subagent has followed skill {}:\n{report}", skill.name))
    }

    pub(crate) async fn load_skill(
        &self,
        skill: &Skill,
        arguments: &str,
    ) -> Result<String, String> {
        let instructions = self.activate(skill, arguments).await?;
        self.note_skill(skill, &instructions);
        Ok(instructions)
    }

    pub(super) fn note_skill(&self, skill: &Skill, instructions: &str) {
        self.notes.borrow_mut().load(&skill.path, instructions);
        self.count_use(skill);
    }

    fn count_use(&self, skill: &Skill) {
        let store = self.shared.skill_store.as_ref();
        if let Some(Err(error)) = store.map(|store| store.count_use(&skill.name, Timestamp::now()))
        {
            self.report(Event::Warning(&format!("a skill's use was not counted: {error}")));
        }
    }

    /// Puts the skill's rules in force, runs its commands and gives its instructions.
    async fn activate(&self, skill: &Skill, arguments: &str) -> Result<String, String> {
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
            let need = Need::Run(command);
            let decision = self.shared.permissions.borrow().decide("Bash", &need, self.only_reads);
            match decision {
                Decision::Deny(why) | Decision::Caution(why) => {
                    format!("[`{command}` was not run: {why}]")
                }
                Decision::Allow | Decision::Ask => {
                    self.run_script(&script, USUAL_TIMEOUT).await.unwrap_or_else(|failure| failure)
                }
            }
        };
        let instructions = skill.instructions(arguments, run).await;
        let cannot = |cause| format!("Cannot load {}: {cause}.", skill.path.display());
        instructions.map(|text| self.shared.hide_key(text)).map_err(cannot)
    }

    pub(super) fn save_skill(
        &self,
        Save { name, description, body }: Save,
    ) -> Result<String, String> {
        let store = self.shared.skill_store.as_ref().ok_or("Skills cannot be saved here.")?;
        let (path, new) = store.draft(&name, &description, &body).map_err(|e| e.to_string())?;
        if let Some(other) = self.shared.skills.get(&name).filter(|other| other.path != path) {
            return Err(format!("{} would hide it. Choose another name.", other.path.display()));
        }
        let old = disk::read_text(&path).unwrap_or_default();
        self.permit("SaveSkill", &Need::Teach, &name, || Some(diff(&old, &new)))?;
        store.save(&name, &description, &body, Timestamp::now()).map_err(|e| e.to_string())?;
        Ok(format!("Saved {}. Later conversations will list it.", path.display()))
    }
}
