//! `Read`.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use serde::Deserialize;

use crate::calls::Output;
use crate::images::{LARGEST_IMAGE, image, media_type};
use crate::permissions::Need;
use crate::session::Session;
use crate::text;

const LONGEST_LINE: u64 = 2_000;
const LINE_CUT: &str = "[The line goes on; Bash can show the rest.]";
/// Only this much of a line is ever held in memory.
const LINE_BUFFER: u64 = 16 << 10;
const LINE_NUMBER_AND_CUT_TOKENS: u64 = 25;
const FOOTER_TOKENS: u64 = 30;

#[derive(Deserialize)]
pub(super) struct Arguments {
    file_path: String,
    #[serde(default, deserialize_with = "super::unquoted")]
    offset: Option<usize>,
    #[serde(default, deserialize_with = "super::unquoted")]
    limit: Option<usize>,
}

impl Session {
    pub(super) async fn read(&self, arguments: Arguments, budget: u64) -> Result<Output, String> {
        let Arguments { file_path, offset, limit } = arguments;
        let file = self.locate(&file_path);
        self.permit("Read", &Need::Read(file.clone()), &file_path, || None)?;
        let (first, limit) = (offset.unwrap_or(1).max(1), limit.filter(|limit| *limit > 0));
        let output = read_lines(&file.real, first, limit, budget).await;
        let output = output.map_err(|error| {
            format!("Cannot read {file_path}: {error}.{}", self.hint_at_shell_folder(&file_path))
        })?;

        self.saw(&file.real);
        let skill = self.shared.skills.iter().find(|skill| file.either(|path| path == skill.path));
        match skill {
            Some(skill) if first == 1 => self.note_skill(skill, &output.text),
            _ if output.images.is_empty() => self.touched(&file.real),
            _ => {}
        }
        Ok(output)
    }
}

/// Reads on another thread, so that a slow disk holds up neither other calls nor the keyboard.
pub(super) async fn read_lines(
    path: &Path,
    first: usize,
    limit: Option<usize>,
    budget: u64,
) -> io::Result<Output> {
    let path = path.to_owned();
    let reading = move || read(&path, first, limit.unwrap_or(usize::MAX), budget);
    tokio::task::spawn_blocking(reading).await.map_err(io::Error::other).flatten()
}

fn read(path: &Path, first: usize, limit: usize, budget: u64) -> io::Result<Output> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        let what = if metadata.is_dir() { "a folder; list it with Glob" } else { "not a file" };
        return Err(io::Error::other(format!("it is {what}")));
    }
    let mut file = BufReader::new(File::open(path)?);
    let start = file.fill_buf()?;
    if media_type(start).is_some() {
        let mut bytes = Vec::new();
        file.take(LARGEST_IMAGE as u64 + 1).read_to_end(&mut bytes)?;
        let image =
            image(&bytes).ok_or(io::Error::other("the image is over 3.75 MB; scale it down"))?;
        return Ok(Output {
            text: format!("An image of {} bytes.", bytes.len()),
            images: vec![image],
        });
    }
    if start.contains(&0) {
        return Err(io::Error::other("it is binary, or text in UTF-16"));
    }
    numbered_lines(file, first, limit, budget.saturating_sub(FOOTER_TOKENS)).map(Output::from)
}

fn numbered_lines(
    mut file: impl BufRead,
    first: usize,
    limit: usize,
    mut budget: u64,
) -> io::Result<String> {
    let longest = LONGEST_LINE.min(budget.saturating_sub(LINE_NUMBER_AND_CUT_TOKENS));
    let (mut shown, mut line, mut number) = (String::new(), Vec::new(), 0);
    while file.by_ref().take(LINE_BUFFER).read_until(b'\n', &mut line)? > 0 {
        if !line.ends_with(b"\n") {
            file.skip_until(b'\n')?;
        }
        number += 1;
        if number >= first {
            let whole = String::from_utf8_lossy(&line);
            let bare = whole.trim_end_matches(['\r', '\n']).trim_start_matches('\u{feff}');
            let kept = text::head(bare, longest);
            let cut = if kept.len() < bare.len() { LINE_CUT } else { "" };
            let entry = format!("{number}\t{kept}{cut}\n");
            if number - first >= limit || !text::afford(&mut budget, &entry) {
                return Ok(format!("{shown}[More follows: read on with offset {number}.]"));
            }
            shown += &entry;
        }
        line.clear();
    }
    Ok(if shown.is_empty() { format!("[The file has {number} lines.]") } else { shown })
}
