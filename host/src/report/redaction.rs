//! Takes out of a report what tells who ran the benchmark, and where.

use std::collections::BTreeSet;
use std::env;
use std::path::Path;

use anyhow::Result;
use nix::unistd::{User, getuid};
use regex::Regex;
use serde_json::Value;

use crate::record::RunRecord;

/// The usual home folders, also of whoever measured results that were merged or copied here.
const HOMES: &str = r"(?:/[\w.-]+)*?/(?:home\d*|Users)/(?<user>[\w.-]+)|/root";
/// A colour code, or an escape such as `\n`. Either ends in a letter that is not part of a word.
const ESCAPE: &str = r"\[[\d;]*[mK]|\\[nrt]";
/// Names that tell nothing, and may be ordinary words in a log.
const ANONYMOUS: [&str; 4] = ["", "root", "nobody", "localhost"];

pub struct Redaction {
    /// A manifest's folder. The files in it are the benchmark's own, so their names stay.
    benchmark: Regex,
    home: Regex,
    /// A path in a home folder, as it is once that folder has become `~`.
    below_home: Regex,
    users: Regex,
    hosts: Regex,
}

impl Redaction {
    pub fn new<'a>(runs: impl Iterator<Item = &'a RunRecord> + Clone) -> Result<Self> {
        let account = User::from_uid(getuid()).ok().flatten();
        let homes = env::home_dir().into_iter().chain(account.iter().map(|user| user.dir.clone()));
        let homes = homes.flat_map(|home| [home.canonicalize().unwrap_or_default(), home]);
        let homes = any_of(homes.map(|home| folder_text(&home)));
        let home = whole_folder(&format!("{homes}|{HOMES}"))?;

        let manifests = runs.clone().map(|run| Path::new(&run.manifest));
        let folders = any_of(manifests.filter_map(Path::parent).map(folder_text));
        let owners = runs.clone().filter_map(|run| home.captures(&run.manifest)?.name("user"));
        let users = owners.map(|name| name.as_str().to_owned());
        let users = users.chain(account.map(|user| user.name)).chain(env::var("USER"));
        let hosts = runs.flat_map(|run| {
            let host = run.machine.hostname.as_str();
            [host, host.split('.').next().unwrap_or(host)].map(str::to_owned)
        });
        Ok(Self {
            benchmark: whole_folder(&folders)?,
            below_home: Regex::new(r#"~(?:/(?: *[^/\s'"`:,;=]|[,=]\w)+)+/"#)?,
            users: whole_name(&any_of(users))?,
            hosts: whole_name(&any_of(hosts))?,
            home,
        })
    }

    /// For names and parameters, which must stay distinct: only the home folder goes.
    pub fn label(&self, text: &str) -> String {
        self.home.replace_all(text, "$option~$after").into_owned()
    }

    /// For logs, commands and paths. Of a path in a home folder, only the last part stays.
    pub fn text(&self, text: &str) -> String {
        let text = self.label(&self.benchmark.replace_all(text, "$option.$after"));
        let text = self.below_home.replace_all(&text, "~/…/");
        let text = self.hosts.replace_all(&text, "${before}[host]$after");
        self.users.replace_all(&text, "${before}[user]$after").into_owned()
    }

    pub fn provenance(&self, provenance: &mut Value) {
        for run in provenance["runs"].as_array_mut().into_iter().flatten() {
            run[0]["machine"]["hostname"] = Value::Null;
            run[0]["benchmark_from_store"] = Value::Null;
        }
        rewrite(provenance, false, &|text| self.text(text));
    }
}

/// Rewrites each string in `value`, the keys of objects too if `with_keys`.
pub fn rewrite(value: &mut Value, with_keys: bool, change: &impl Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite(item, with_keys, change)),
        Value::Object(members) => {
            members.values_mut().for_each(|member| rewrite(member, with_keys, change));
            if with_keys && members.keys().any(|key| change(key) != *key) {
                let renamed = std::mem::take(members).into_iter();
                *members = renamed.map(|(key, member)| (change(&key), member)).collect();
            }
        }
        _ => {}
    }
}

/// Finds these folders at the start of a path, which may follow an option such as `-I`.
fn whole_folder(folders: &str) -> Result<Regex> {
    Ok(Regex::new(&format!(r"(?<option>\B|\B-\w|{ESCAPE})(?:{folders})(?<after>$|[^\w.-])"))?)
}

/// Finds these names as words, or as parts of a name such as `run_NAME_1.log`.
fn whole_name(names: &str) -> Result<Regex> {
    Ok(Regex::new(&format!(r"(?<before>\b|_|{ESCAPE})(?:{names})(?:_(?:{names}))*(?<after>\b|_)"))?)
}

/// An absolute path without a closing slash. Any other gives an empty string.
fn folder_text(folder: &Path) -> String {
    let text = if folder.is_absolute() { folder.to_string_lossy() } else { "".into() };
    text.trim_end_matches('/').to_owned()
}

/// A pattern for any of these texts, the longest first. Without any, it matches nothing.
fn any_of(texts: impl Iterator<Item = String>) -> String {
    let texts: BTreeSet<_> = texts.filter(|text| !ANONYMOUS.contains(&text.as_str())).collect();
    let patterns = texts.iter().rev().map(|text| regex::escape(text));
    patterns.chain([r"[^\s\S]".to_owned()]).collect::<Vec<_>>().join("|")
}
