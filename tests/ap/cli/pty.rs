//! `ap` on a terminal of 80 columns, with a user who types.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use ap_testkit::{Stage, wait_until};
use nix::pty::{Winsize, openpty};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

pub struct Terminal {
    child: Child,
    keyboard: File,
    printed: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
    /// Where the last [`Terminal::wait_for`] found its text.
    read_to: usize,
}

impl Terminal {
    pub fn start(stage: &Stage, args: &[&str], env: &[(&str, &str)]) -> Self {
        let size = Winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 };
        let pty = openpty(&size, None).expect("a terminal");
        // The copies are closed on exec, so other tests' children do not hold the terminal open.
        let [keyboard, mut screen] =
            [(); 2].map(|()| File::from(pty.master.try_clone().expect("a copy")));
        let [stdin, stdout, stderr] = [(); 3].map(|()| pty.slave.try_clone().expect("a copy"));
        drop(pty);
        let mut command = stage.ap_command(args);
        command.env("TERM", "xterm").env_remove("NO_COLOR").envs(env.iter().copied());
        let child = command.stdin(stdin).stdout(stdout).stderr(stderr).spawn().expect("ap starts");
        let printed = Arc::new(Mutex::new(Vec::new()));
        let sink = Arc::clone(&printed);
        let reader = std::thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(length @ 1..) = screen.read(&mut chunk) {
                sink.lock().expect("no panic").extend(&chunk[..length]);
            }
        });
        Self { child, keyboard, printed, reader, read_to: 0 }
    }

    /// With its escape sequences.
    pub fn printed(&self) -> String {
        String::from_utf8_lossy(&self.printed.lock().expect("no panic")).into()
    }

    /// Waits for `text` to be printed after whatever was last waited for.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> &mut Self {
        let mut found = None;
        wait_until(&format!("the terminal shows {text:?}"), || {
            let closed = self.reader.is_finished();
            found = ap_guard::printable(&self.printed())[self.read_to..].find(text);
            found.is_some() || closed
        });
        let Some(at) = found else { panic!("no {text:?} in:\n{}", self.printed()) };
        self.read_to += at + text.len();
        self
    }

    #[track_caller]
    pub fn answer(&mut self, prompt: &str, line: &str) -> &mut Self {
        self.wait_for(prompt).press(&format!("{line}\r"))
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).expect("the terminal is open");
        self
    }

    /// Sends what Ctrl-C would, were this the program's controlling terminal.
    pub fn interrupt(&mut self) -> &mut Self {
        let pid = Pid::from_raw(self.child.id().cast_signed());
        kill(pid, Signal::SIGINT).expect("our child");
        self
    }

    #[track_caller]
    pub fn exits(&mut self, code: i32) {
        wait_until("ap exits", || self.child.try_wait().expect("our child").is_some());
        let status = self.child.wait().expect("our child");
        assert_eq!(status.code(), Some(code), "{}", self.printed());
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
