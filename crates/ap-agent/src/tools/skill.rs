//! `Skill` and `SaveSkill`.

use jiff::Timestamp;
use serde::Deserialize;

use crate::permissions::Need;
use crate::session::Session;
use crate::{Skill, disk, personas, unified_diff};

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

    /// Returns a skill's instructions or, if it forks, the report of the subagent that followed
    /// them.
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
        self.permit("SaveSkill", &Need::Teach, &name, || Some(unified_diff(&old, &new)))?;
        store.save(&name, &description, &body, Timestamp::now()).map_err(|e| e.to_string())?;
        Ok(format!("Saved {}. Later conversations will list it.", path.display()))
    }
}
