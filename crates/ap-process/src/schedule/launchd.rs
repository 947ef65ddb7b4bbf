//! The wake-up as a launch agent on macOS. It also fires as it is installed, and so finds out at once
//! whether macOS keeps it out of a project's folder.

use std::path::PathBuf;

use super::{Backend, MINUTES, Schedule, remove_file, text, write_if_changed};
use crate::Error;

pub(super) struct Launchd;

impl Backend for Launchd {
    fn is_available(&self, schedule: &Schedule) -> bool {
        plist(schedule).is_some() && schedule.has("launchctl")
    }

    fn is_installed(&self, schedule: &Schedule) -> Result<bool, Error> {
        Ok(plist(schedule).is_some_and(|plist| plist.exists()) && tell(schedule, "print").is_ok())
    }

    fn install(&self, schedule: &Schedule, script: &str) -> Result<(), Error> {
        let plist = plist(schedule).ok_or(Error::NoScheduler)?;
        let (name, seconds) = (&schedule.name, MINUTES * 60);
        let script = crate::desktop::escape_markup(script);
        let agent = format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict>
  <key>Label</key><string>{name}</string>
  <key>ProgramArguments</key><array><string>/bin/sh</string><string>{script}</string></array>
  <key>StartInterval</key><integer>{seconds}</integer>
  <key>RunAtLoad</key><true/>
  <key>AbandonProcessGroup</key><true/>
</dict></plist>
"#
        );
        write_if_changed(&plist, &agent)?;
        if tell(schedule, "print").is_err() {
            schedule.run("launchctl", &["bootstrap", &domain(), text(plist.as_os_str())?], b"")?;
        }
        Ok(())
    }

    fn remove(&self, schedule: &Schedule) -> Result<bool, Error> {
        // The file goes first: this process may be the very job that is booted out.
        let removed = plist(schedule).map_or(Ok(false), |plist| remove_file(&plist))?;
        if removed {
            let _ = tell(schedule, "bootout");
        }
        Ok(removed)
    }
}

fn plist(schedule: &Schedule) -> Option<PathBuf> {
    Some(schedule.env.path("HOME")?.join(format!("Library/LaunchAgents/{}.plist", schedule.name)))
}

fn domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

fn tell(schedule: &Schedule, verb: &str) -> Result<Vec<u8>, Error> {
    schedule.run("launchctl", &[verb, &format!("{}/{}", domain(), schedule.name)], b"")
}
