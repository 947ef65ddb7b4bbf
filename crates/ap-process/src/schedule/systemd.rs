//! The wake-up as a timer of the user's systemd manager.

use std::path::PathBuf;

use super::{Backend, MINUTES, Schedule, remove_file, write_if_changed};
use crate::Error;

pub(super) struct Systemd;

impl Backend for Systemd {
    /// Containers and WSL often have `systemctl` and no manager for it to talk to.
    fn is_available(&self, schedule: &Schedule) -> bool {
        units(schedule).is_some() && systemctl(schedule, &["show-environment"]).is_ok()
    }

    fn is_installed(&self, schedule: &Schedule) -> Result<bool, Error> {
        let written = units(schedule).is_some_and(|units| units.iter().all(|unit| unit.exists()));
        Ok(written && systemctl(schedule, &["is-active", &timer(schedule)]).is_ok())
    }

    fn install(&self, schedule: &Schedule, script: &str) -> Result<(), Error> {
        let [timer_file, service_file] = units(schedule).ok_or(Error::NoScheduler)?;
        let script =
            script.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%").replace('$', "$$");
        // `KillMode=process` spares the runners that a wake-up leaves in the background.
        let service = format!(
            "[Unit]\nDescription=Wake unfinished ap runs\n\n\
             [Service]\nType=oneshot\nKillMode=process\nExecStart=/bin/sh \"{script}\"\n"
        );
        let timer_text = format!(
            "[Unit]\nDescription=Wake unfinished ap runs every {MINUTES} minutes\n\n\
             [Timer]\nOnCalendar=*:0/{MINUTES}\nPersistent=true\n\n[Install]\nWantedBy=timers.target\n"
        );
        if write_if_changed(&service_file, &service)? | write_if_changed(&timer_file, &timer_text)?
        {
            systemctl(schedule, &["daemon-reload"])?;
        }
        systemctl(schedule, &["enable", "--now", &timer(schedule)])
    }

    fn remove(&self, schedule: &Schedule) -> Result<bool, Error> {
        let Some(units) = units(schedule).filter(|units| units.iter().any(|unit| unit.exists()))
        else {
            return Ok(false);
        };
        // The manager may be down; without their files the units are gone all the same.
        let _ = systemctl(schedule, &["disable", "--now", &timer(schedule)]);
        units.iter().try_for_each(|unit| remove_file(unit).map(drop))?;
        let _ = systemctl(schedule, &["daemon-reload"]);
        Ok(true)
    }
}

fn timer(schedule: &Schedule) -> String {
    format!("{}.timer", schedule.name)
}

fn units(schedule: &Schedule) -> Option<[PathBuf; 2]> {
    let config = schedule
        .env
        .path("XDG_CONFIG_HOME")
        .or_else(|| Some(schedule.env.path("HOME")?.join(".config")))?;
    Some(
        ["timer", "service"]
            .map(|kind| config.join(format!("systemd/user/{}.{kind}", schedule.name))),
    )
}

fn systemctl(schedule: &Schedule, args: &[&str]) -> Result<(), Error> {
    schedule.run("systemctl", &[&["--user"], args].concat(), b"").map(drop)
}
