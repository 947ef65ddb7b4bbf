//! Finding the work of a user who says that they have done a task themselves.

use ap_core::{Action, Answer, Request, Run, Task};
use ap_store::{Home, Project, Result, State};
use ap_workspaces::TaskFolders;

/// Like [`Project::post`], except that `--done` hands in the task's opened folder if there is one.
pub fn post(home: &Home, project: &Project, request: Request) -> Result<State> {
    post_once(home, project, &ap_store::new_request_id(), request)
}

pub(crate) fn post_once(
    home: &Home,
    project: &Project,
    request_id: &str,
    request: Request,
) -> Result<State> {
    let Request::Answer(mut answer @ Answer { action: Some(Action::Done), .. }) = request else {
        return project.post_once(request_id, request);
    };
    let run = project.state()?.run;
    let task = task_of(&run, &answer).filter(|task| TaskFolders::exist(home, project, &run, task));
    let folders = task.map(|task| TaskFolders::of(home, project, &run, task)).transpose()?;
    let folder = folders.as_ref().map(TaskFolders::to_hand_in).transpose()?.flatten();
    let Some((task, folder)) = task.zip(folder) else {
        answer.work_elsewhere = work_elsewhere(project)?;
        return project.post_once(request_id, Request::Answer(answer));
    };
    let (task, files) = (task.spec.id.clone(), folder.files.clone());
    let state =
        project.post_once(request_id, Request::HandIn { task, files, text: answer.text })?;
    folder.note_handed_in().map(|()| state)
}

fn task_of<'a>(run: &'a Run, answer: &Answer) -> Option<&'a Task> {
    run.task(match (&answer.task, &answer.question, &run.questions[..]) {
        (_, Some(id), open) => open.iter().find(|question| question.id == *id)?.task()?,
        (Some(task), ..) => task,
        (None, None, [only]) => only.task()?,
        _ => return None,
    })
}

/// The branch of the user's checkout, if it has work of theirs and the run's branch has none.
fn work_elsewhere(project: &Project) -> Result<Option<String>> {
    let (run, repo) = (project.state()?.run, project.repository()?);
    let Some(branch) = run.branch.as_ref().map(|name| repo.run_branch(&run.id, name)) else {
        return Ok(None);
    };
    let is_elsewhere =
        branch.with_additions(&run.tip)? == run.tip && repo.has_work_beyond(&run.base, &branch)?;
    Ok(is_elsewhere.then_some(repo.head()?.branch.unwrap_or("HEAD".into())))
}
