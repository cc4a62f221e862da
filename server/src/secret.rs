//! A secret that the config names and does not hold.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use serde::Deserialize;

use crate::text::read_file;

#[derive(Clone, Deserialize)]
#[serde(try_from = "toml::Value")]
pub enum Secret {
    Variable(String),
    File(PathBuf),
}

/// By hand, as the usual error would quote a secret that was written in its place.
impl TryFrom<toml::Value> for Secret {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let entry = value.as_table().filter(|it| it.len() == 1).and_then(|it| it.iter().next());
        match entry.and_then(|(key, name)| Some((key.as_str(), name.as_str()?))) {
            Some(("env", name)) => Ok(Self::Variable(name.into())),
            Some(("file", path)) => Ok(Self::File(path.into())),
            _ => Err("a secret is written as { env = \"NAME\" } or { file = \"PATH\" }"),
        }
    }
}

impl Secret {
    pub fn reveal(&self) -> anyhow::Result<String> {
        let (text, origin) = match self {
            // The error for text that is not Unicode would quote it.
            Self::Variable(name) => (
                std::env::var(name)
                    .ok()
                    .with_context(|| format!("the variable {name} is not set"))?,
                name.clone(),
            ),
            Self::File(path) => (read_file(path)?, path.display().to_string()),
        };
        // Editors and `echo` end a file with a line break.
        let secret = text.trim_end_matches(['\r', '\n']);
        ensure!(!secret.is_empty(), "the secret in {origin} is empty");
        Ok(secret.to_owned())
    }
}
