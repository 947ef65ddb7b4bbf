//! JSON values that know their place in the text, so that a fault can name its line.

use std::cell::RefCell;

use ap_files::json::Members;
use ap_files::suggest::{self, Unknown};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::plans::draft::Fault;
use crate::plans::tracker::Status;

#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a str,
    /// A slice of `document`.
    source: &'a str,
    /// The key that this value, or the list that holds it, belongs to.
    key: &'static str,
}

impl<'a> Node<'a> {
    pub fn parse(document: &'a str) -> Result<Self, Fault> {
        Self::parse_part(document, document)
    }

    /// `part` is a slice of `document`.
    pub fn parse_part(document: &'a str, part: &'a str) -> Result<Self, Fault> {
        let node = Self { document, source: part, key: "" };
        match serde_json::from_str::<&RawValue>(part) {
            Ok(raw) => Ok(Self { source: raw.get(), ..node }),
            Err(error) => {
                let fault = syntax_fault(part, &error);
                Err(Fault { offset: fault.offset.map(|at| node.offset() + at), ..fault })
            }
        }
    }

    pub fn offset(self) -> usize {
        self.source.as_ptr().addr() - self.document.as_ptr().addr()
    }

    pub fn fault(self, cause: &str) -> Fault {
        match self.key {
            "" => Fault::at(self.offset(), cause),
            key => Fault::at(self.offset(), format!("{key:?}: {cause}")),
        }
    }

    pub fn is_list(self) -> bool {
        self.source.starts_with('[')
    }

    /// `expected` words the fault, as in "expected true or false".
    fn decode<T: Deserialize<'a>>(self, expected: &str) -> Result<T, Fault> {
        serde_json::from_str(self.source).map_err(|_| {
            let shown = self.source.lines().next().unwrap_or_default();
            let shown = &shown[..shown.floor_char_boundary(40)];
            self.fault(&format!("expected {expected}, found {shown}"))
        })
    }

    /// A number counts as the text that it is written with, so that the id `1.10` stays itself.
    pub fn text(self) -> Result<String, Fault> {
        if self.source.starts_with(|c: char| c.is_ascii_digit()) {
            return Ok(self.source.strip_suffix(".0").unwrap_or(self.source).into());
        }
        self.decode("text in quotes")
    }

    pub fn flag(self) -> Result<bool, Fault> {
        self.decode("true or false, without quotes")
    }

    pub fn number(self) -> Option<f64> {
        self.source.trim_matches('"').parse().ok()
    }

    /// One of an enum's words, in any case.
    pub fn choice<T: serde::de::DeserializeOwned>(self) -> Result<T, Fault> {
        let word = self.text()?.to_lowercase();
        serde_json::from_value(word.into()).map_err(|e| self.fault(&suggest::plain(&e.to_string())))
    }

    pub fn list(self) -> Result<Vec<Self>, Fault> {
        let items: Vec<&RawValue> = self.decode("a list in [ ]")?;
        let items = items.into_iter().map(RawValue::get).filter(|source| *source != "null");
        Ok(items.map(|source| Self { source, ..self }).collect())
    }

    pub fn object(self) -> Result<Object<'a>, Fault> {
        let members: Members = self.decode("an object in { }")?;
        let repeated = members.repeated_key();
        let place =
            |(key, raw): (String, &'a RawValue)| (key, Self { source: raw.get(), key: "", ..self });
        let members: Vec<_> = members.0.into_iter().map(place).collect();
        if let Some((at, cause)) = repeated {
            return Err(members[at].1.fault(&cause));
        }
        Ok(Object { node: Self { key: "", ..self }, members, asked: RefCell::default() })
    }
}

/// A null member counts as absent.
pub struct Object<'a> {
    pub node: Node<'a>,
    pub members: Vec<(String, Node<'a>)>,
    asked: RefCell<Vec<&'static str>>,
}

impl<'a> Object<'a> {
    pub fn has(&self, key: &str) -> bool {
        self.members.iter().any(|(name, _)| name == key)
    }

    pub fn get(&self, key: &'static str) -> Option<Node<'a>> {
        self.asked.borrow_mut().push(key);
        let (_, node) = self.members.iter().find(|(name, _)| name == key)?;
        (node.source != "null").then_some(Node { key, ..*node })
    }

    pub fn require(&self, key: &'static str) -> Result<Node<'a>, Fault> {
        self.get(key).ok_or_else(|| {
            let names = self.members.iter().map(|(name, _)| name.as_str());
            let similar = suggest::nearest(key, names).filter(|name| *name != key);
            let hint = similar.map(|name| format!("; is {name:?} meant to be it?"));
            self.node.fault(&format!("the key {key:?} is missing{}", hint.unwrap_or_default()))
        })
    }

    pub fn text(&self, key: &'static str) -> Result<String, Fault> {
        self.get(key).map_or(Ok(String::new()), Node::text)
    }

    /// A list of texts, less the blank ones. A single text counts as a list of one.
    pub fn texts(&self, key: &'static str) -> Result<Vec<String>, Fault> {
        let items = match self.get(key) {
            Some(node) if node.is_list() => node.list()?,
            single => single.into_iter().collect(),
        };
        let texts: Vec<String> = items.into_iter().map(Node::text).collect::<Result<_, _>>()?;
        Ok(texts.iter().map(|text| text.trim().to_string()).filter(|t| !t.is_empty()).collect())
    }

    pub fn flag(&self, key: &'static str) -> Result<Option<bool>, Fault> {
        self.get(key).map(Node::flag).transpose()
    }

    pub fn objects(&self, key: &'static str) -> Result<Vec<Self>, Fault> {
        let nodes = self.get(key).map(Node::list).transpose()?.unwrap_or_default();
        nodes.into_iter().map(Node::object).collect()
    }

    pub fn status(&self) -> Result<Status, Fault> {
        let Some(node) = self.get("status") else { return Ok(Status::Open) };
        let word = node.text()?;
        Status::named(&word).or(word.is_empty().then_some(Status::Open)).ok_or_else(|| {
            node.fault(&format!("{word:?} is not known; use pending, done, deferred or cancelled"))
        })
    }

    /// In another tool's format, a key that the tool does not write may hold an order or a status.
    pub fn doubt_keys_but(&self, known: &[&str]) -> Result<(), Fault> {
        match self.members.iter().find(|(key, _)| !known.contains(&key.as_str())) {
            Some((key, node)) => Err(node.fault(&format!("ap has no rule for {key:?}")).unclear()),
            None => Ok(()),
        }
    }

    /// Refuses any key that has not been asked for.
    pub fn deny_unknown(&self) -> Result<(), Fault> {
        let known = self.asked.take();
        match self.members.iter().find(|(key, _)| !known.contains(&key.as_str())) {
            Some((word, node)) => Err(node.fault(&Unknown { is_key: true, word, known }.explain())),
            None => Ok(()),
        }
    }
}

fn syntax_fault(document: &str, error: &serde_json::Error) -> Fault {
    let lines = document.split_inclusive('\n').take(error.line().saturating_sub(1));
    let line_start: usize = lines.map(str::len).sum();
    let column = document.floor_char_boundary(line_start + error.column().saturating_sub(1));
    let message = error.to_string();
    let cause = match document[column..].chars().next() {
        _ if document.trim().is_empty() => return Fault::overall("the file is empty"),
        _ if error.is_eof() => "it ends too early; is it cut off?",
        Some('\'') => "text needs double quotes",
        _ => suggest::pasted_character(&document[column..document.ceil_char_boundary(column + 1)])
            .unwrap_or_else(|| message.split(" at line ").next().unwrap_or_default()),
    };
    Fault::at(line_start, format!("not valid JSON at column {}: {cause}", error.column()))
}
