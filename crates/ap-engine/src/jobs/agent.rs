//! Giving a job to its agent.

use ap_core::{Role, Setback, Todo};
use ap_drivers::{AgentResult, Answer, Progress};
use ap_process::{Access, Occupant};
use ap_store::{At, log_stem};
use ap_workspaces::Lease;

use super::log::Log;
use super::{Context, Done, SharedResources, Stop, evidence};
use crate::prompts::Prompt;

impl Context {
    /// The answer is the agent's own text, neither masked nor checked.
    pub(super) fn ask(&mut self, lease: &Lease, prompt: &Prompt, attempt: u32) -> Done<Answer> {
        let (shared, work) = (self.shared.clone(), self.job.work().clone());
        let named = self.job.assignment.agent.clone();
        let agent = named.and_then(|named| Some((shared.agents.get(&named.name)?, named)));
        let (agent, named) = agent.ok_or_else(|| Stop::needs_user("the job has no agent"))?;
        let stem = log_stem(&self.job);
        let mut log = open_logs(&shared, &stem, prompt)?;

        let role = prompt.role;
        let access = if role.may_write() { Access::Write } else { Access::Read };
        let occupant =
            if role == Role::Implementer { Occupant::Implementers } else { Occupant::OtherAgents };
        let mut room = self.room(lease, access, occupant, false)?;
        let evidence_folder = (role == Role::Auditor).then(|| room.scratch.path().join("evidence"));
        if let Some(folder) = &evidence_folder {
            std::fs::create_dir(folder).at(folder)?;
            room.env.set("AP_EVIDENCE", folder);
        }
        // The state and the logs hold what Implementers said, which a judge must not hear.
        let hidden = role.is_judge().then(|| shared.project.dir());
        // A prompt points to these where it has no room for all of them.
        let notes = shared.notes.architecture_path();
        let folder = lease.workspace.project_dir();
        std::fs::create_dir_all(&folder).at(&folder)?;
        if role.may_write() {
            lease.admit_agent()?;
        }
        let _attachments = self.lend_attachments(&folder)?;
        let limits = &shared.config.limits;
        let job = ap_drivers::AgentJob {
            role,
            task: work.task(),
            attempt,
            model: named.model.as_deref(),
            instructions: &prompt.standing,
            prompt: &prompt.request,
            schema: prompt.schema,
            mcp_servers: self.mcp_servers(role, &folder)?,
            folder: &folder,
            scratch: &room.scratch,
            env: room.env,
            policy: room.policy.map(|policy| policy.unreadable(hidden).readable([notes])),
            lock: Some(&lease.lock),
            idle_timeout: limits.idle_timeout,
            total_timeout: limits.job_timeout,
            cancel: &self.cancel,
            budget_usd: self.budget_usd.map(|left| left - self.spend.usage.cost_usd.unwrap_or(0.0)),
            may_go_on: &self.may_go_on,
            allow_overage: limits.allow_overage,
        };
        let outcome = shared.roster.run(agent, job, &mut |progress| self.relay(progress, &mut log));
        if let Some(folder) = &evidence_folder {
            self.evidence.extend(evidence::keep(&shared, folder, &stem, &mut log));
        }
        log.finish();
        self.account_for(&agent.name, outcome)
    }

    fn relay(&self, progress: Progress, log: &mut Log) {
        let (shared, id) = (&self.shared, self.job.id);
        match progress {
            Progress::Transcript(text) => log.write(&text),
            Progress::Activity(text) => shared.show_doing(id, &text),
            Progress::Spent(mut usage) => {
                usage += &self.spend.usage;
                shared.show(id, |activity| activity.usage = usage);
            }
            Progress::Todos(todos) => {
                let clean = |todo: Todo| Todo { content: shared.clean(&todo.content), ..todo };
                shared.show(id, |activity| activity.todos = todos.into_iter().map(clean).collect());
            }
        }
    }

    fn account_for(
        &mut self,
        agent: &str,
        AgentResult { spend, result }: AgentResult,
    ) -> Done<Answer> {
        self.spend.usage += &spend.usage;
        self.spend.model =
            spend.model.map(|model| self.shared.clean(&model)).or(self.spend.model.take());
        self.spend.quota = spend.quota.or(self.spend.quota);
        if let Err(Setback::UsageLimit { resets_at: Some(reset) }) = &result {
            // Other projects would only find out for themselves.
            let _ = self.shared.home.share_limit(agent, Some(*reset));
        }
        if matches!(result, Err(Setback::Failed { .. })) {
            self.rule_out_full_disk()?;
        }
        result.map_err(Stop)
    }
}

/// Saves the prompt, and opens the log for what the agent does with it.
fn open_logs<'a>(shared: &'a SharedResources, stem: &str, prompt: &Prompt) -> Done<Log<'a>> {
    let mut saved_prompt = Log::create(shared, &format!("{stem}.prompt.md"))?;
    saved_prompt.write(&format!("{}\n\n{}", prompt.standing, prompt.request));
    saved_prompt.finish();
    Log::create(shared, &format!("{stem}.log"))
}
