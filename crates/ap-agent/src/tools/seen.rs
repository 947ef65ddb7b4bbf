//! Tracks which files the agent knows, and loads the instructions that apply to the files it
//! touches.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use crate::instructions::Instructions;
use crate::session::Session;

fn changed_at(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|file| file.modified()).ok()
}

impl Session {
    /// Records that the agent knows this file as it is now.
    pub(super) fn saw(&self, path: &Path) {
        self.round.seen.borrow_mut().extend(changed_at(path).map(|at| (path.into(), at)));
    }

    /// Says why the agent does not know the file's current content, or returns `None` if it does.
    pub(super) fn ignorance_of(&self, path: &Path) -> Option<&'static str> {
        match self.round.seen.borrow().get(path) {
            None => Some("exists, and you have not read it"),
            Some(at) if Some(*at) != changed_at(path) => Some("has changed since you saw it"),
            Some(_) => None,
        }
    }

    /// Tells the model about the skills and the folder instructions that apply to this file.
    pub(super) fn touched(&self, path: &Path) {
        let places = &self.shared.places;
        let Ok(in_project) = path.strip_prefix(&places.project) else { return };
        self.notes.borrow_mut().add_file(path);
        let is_news = |path: &Path| self.round.announced.borrow_mut().insert(path.into());
        for skill in self.shared.skills.about(in_project).filter(|skill| is_news(&skill.path)) {
            self.remind(format!("A skill for files like this:\n{}", skill.catalogue_line(places)));
        }
        let subfolders =
            path.ancestors().skip(1).take_while(|folder| !places.cwd.starts_with(folder));
        for folder in
            subfolders.filter(|folder| self.shared.follows_instructions && is_news(folder))
        {
            let mut instructions =
                Instructions::new(places, self.shared.permissions.borrow().readable());
            if let Some(file) = instructions.add_folder(folder) {
                self.notes.borrow_mut().load(&file, instructions.text.trim());
                self.remind(instructions.text.trim().into());
            }
        }
    }
}
