//! Which powers the user has let each project's own files have.
//!
//! What is stored is the list that the user saw, so a project that comes to ask for more, after a
//! `git pull` or an agent's edit, is asked about again.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::disk::Ledger;
use crate::{Answer, Error, Event, Host, Places, Question};

#[derive(Default, Serialize, Deserialize)]
struct Granted {
    projects: BTreeMap<String, Vec<String>>,
}

/// Returns whether the project is trusted, and asks if need be. `given` means that the user passed
/// `--trust`.
pub(crate) fn settle(
    places: &Places,
    powers: &[String],
    given: bool,
    host: &dyn Host,
) -> Result<bool, Error> {
    if powers.is_empty() {
        return Ok(true);
    }
    let ledger = Ledger(places.ap_home.join("trust.json"));
    let project = places.project.to_string_lossy().into_owned();
    let granted = ledger.read::<Granted>()?.projects.remove(&project).unwrap_or_default();
    if powers.iter().all(|power| granted.contains(power)) {
        return Ok(true);
    }
    if !given && host.ask(Question::Trust(powers)) != Answer::Yes {
        let ignored = "this project's allow rules, MCP servers and skill commands are off \
            until you trust it, with `ap agent --trust`";
        host.report(None, Event::Warning(ignored));
        return Ok(false);
    }
    ledger.update(|granted: &mut Granted| {
        granted.projects.insert(project, powers.to_vec());
        Ok(true)
    })
}
