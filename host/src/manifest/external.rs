//! What a benchmark takes from elsewhere: environments, and datasets to download.

use std::path::{Path, PathBuf};

use metewand_protocol::Digest;

use super::{Key, Mistake, syntax};

#[derive(Clone, serde::Deserialize, serde::Serialize)]
pub struct Environment {
    pub name: String,
    /// An interpreter that exists. With `pip`, the one on which the new environment is based.
    pub python: Option<PathBuf>,
    pub pip: Vec<String>,
    pub conda: Vec<String>,
}

impl Environment {
    pub(super) fn new(
        name: String,
        written: syntax::Environment,
        dir: &Path,
        mistakes: &mut Vec<Mistake>,
    ) -> Self {
        let key = Key::from_iter(["environments", &name]);
        let syntax::Environment { python, pip, conda } = written;
        if python.is_none() && pip.is_empty() && conda.is_empty() {
            mistakes.push(
                key.mistake(format!("[{key}] is empty"))
                    .hint("give it `python`, `pip` or `conda`")
                    .in_name(),
            );
        }
        if python.is_some() && !conda.is_empty() {
            mistakes.push(
                key.join("python")
                    .mistake("a conda environment brings its own Python")
                    .hint("list \"python=3.12\" under `conda`")
                    .in_name(),
            );
        }
        Self {
            name,
            python: python.map(|python| {
                if python.contains('/') { dir.join(expand_home(&python)) } else { python.into() }
            }),
            pip,
            conda,
        }
    }
}

#[derive(serde::Deserialize, serde::Serialize)]
pub struct Download {
    pub url: String,
    pub sha256: Digest,
    /// Its name in the dataset.
    pub file: String,
}

impl Download {
    pub(super) fn new(key: &Key, written: syntax::Source) -> Result<Self, Mistake> {
        let syntax::Source { url, sha256 } = written;
        let Some(rest) = url.strip_prefix("https://").or(url.strip_prefix("http://")) else {
            return Err(key
                .join("url")
                .mistake("`url` must start with https:// or http://")
                .hint("for a file on this machine, use `files`"));
        };
        let last = rest
            .split(['?', '#'])
            .next()
            .and_then(|address| address.rsplit_once('/'))
            .map(|(_, last)| last);
        let file = last
            .filter(|last| {
                last.len() <= 200 && last.parse::<metewand_protocol::RelativePath>().is_ok()
            })
            .unwrap_or("data")
            .to_owned();
        Ok(Self { sha256: digest(&key.join("sha256"), &sha256)?, url, file })
    }
}

pub(super) fn digest(key: &Key, text: &str) -> Result<Digest, Mistake> {
    text.trim().to_lowercase().parse().map_err(|_| {
        key.mistake("`sha256` must be 64 hexadecimal digits").hint("as `sha256sum` prints them")
    })
}

pub(super) fn expand_home(path: &str) -> PathBuf {
    path.strip_prefix("~/")
        .zip(std::env::home_dir())
        .map_or(path.into(), |(rest, home)| home.join(rest))
}
