//! The list of skills that the model sees, and a search of those that did not fit in it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Skill, Skills, Use};
use crate::{Places, text};

/// Descriptions shrink through these sizes, in tokens, before any skill is left out.
const DESCRIPTION_SIZES: [u64; 4] = [384, 100, 50, 25];
const MOST_SUGGESTIONS: usize = 8;

impl Skill {
    pub(crate) fn catalogue_line(&self, places: &Places) -> String {
        self.line(places, DESCRIPTION_SIZES[0])
    }

    fn line(&self, places: &Places, tokens: u64) -> String {
        let when = self.header.when_to_use.as_deref().unwrap_or_default();
        let about = text::one_line(&format!("{} {when}", self.description));
        format!("- {}: {} ({})", self.name, text::shorten(&about, tokens), places.show(&self.path))
    }
}

impl Skills {
    /// The catalogue takes at most `budget` tokens. The project's skills come first, then the most
    /// used.
    pub(crate) fn catalogue(
        &self,
        places: &Places,
        uses: &BTreeMap<String, Use>,
        budget: u64,
    ) -> String {
        let mut skills: Vec<_> = self.for_model().filter(|skill| skill.paths.is_empty()).collect();
        skills.sort_by_key(|skill| {
            (!skill.from_project, Reverse(uses.get(&skill.name).map_or(0, |used| used.count)))
        });
        fit(&skills, places, budget, "call Skill with keywords as the name to search them")
    }

    /// For an agent without the Skill tool, which has to read each skill's file itself.
    pub fn listing(&self, places: &Places, budget: u64) -> String {
        let skills = Vec::from_iter(self.for_model());
        fit(&skills, places, budget, "look for them in the same folders")
    }

    /// Catalogue lines of the skills that mention most of these words.
    pub(crate) fn search(&self, query: &str, places: &Places) -> String {
        let query = query.to_lowercase();
        let words: Vec<_> =
            query.split(|char: char| !char.is_alphanumeric()).filter(|w| w.len() > 1).collect();
        let score = |skill: &Skill| {
            let about = format!("{} {}", skill.name, skill.description).to_lowercase();
            words.iter().filter(|word| about.contains(**word)).count()
        };
        let mut found: Vec<_> = self.for_model().filter(|skill| score(skill) > 0).collect();
        found.sort_by_cached_key(|skill| Reverse(score(skill)));
        let best = found.iter().take(MOST_SUGGESTIONS);
        best.map(|skill| format!("\n{}", skill.line(places, DESCRIPTION_SIZES[2]))).collect()
    }
}

/// A line for each skill, in at most `budget` tokens. `advice` says how to find any that do not fit.
fn fit(skills: &[&Skill], places: &Places, budget: u64, advice: &str) -> String {
    let mut lines = Vec::new();
    for size in DESCRIPTION_SIZES {
        let mut left = budget;
        let all = skills.iter().map(|skill| skill.line(places, size));
        lines = all.take_while(|line| text::afford(&mut left, line)).collect();
        if lines.len() == skills.len() {
            return lines.join("\n");
        }
    }
    lines.push(format!("{} more: {advice}.", skills.len() - lines.len()));
    lines.join("\n")
}
