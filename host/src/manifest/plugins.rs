//! Which plugin serves a worker: its own choice, then its role's, then that of `[plugins]`.

use std::path::{Path, PathBuf};

use metewand_protocol::{Digest, Role, json::Object};

use super::syntax::{Plugin, PluginSet, Plugins};
use super::{Key, Mistake};

#[derive(Clone, serde::Deserialize, serde::Serialize)]
pub struct PluginChoice {
    pub key: Key,
    pub source: PluginSource,
    pub sha256: Option<Digest>,
    pub options: Object,
}

#[derive(Clone, serde::Deserialize, serde::Serialize)]
pub enum PluginSource {
    Named(String),
    /// A shared library, and which of its plugins if it holds several.
    Library {
        path: PathBuf,
        name: Option<String>,
    },
}

pub(super) struct Chooser<'a> {
    pub dir: &'a Path,
    pub plugins: &'a Plugins,
}

impl Chooser<'_> {
    pub fn launcher(
        &self,
        role: Role,
        owner: &Key,
        own: Option<&Plugin>,
        mistakes: &mut Vec<Mistake>,
    ) -> PluginChoice {
        match self.first(role, "launcher", owner, own, |set| set.launcher.as_ref()) {
            Some((key, plugin)) => self.choice(key, plugin, mistakes),
            None => default("local"),
        }
    }

    pub fn transport(
        &self,
        role: Role,
        owner: &Key,
        own: Option<&Plugin>,
        mistakes: &mut Vec<Mistake>,
    ) -> PluginChoice {
        match self.first(role, "transport", owner, own, |set| set.transport.as_ref()) {
            Some((key, plugin)) => self.choice(key, plugin, mistakes),
            None => default("pipe"),
        }
    }

    pub fn validators(
        &self,
        role: Role,
        owner: &Key,
        own: Option<&Vec<Plugin>>,
        mistakes: &mut Vec<Mistake>,
    ) -> Vec<PluginChoice> {
        match self.first(role, "validators", owner, own, |set| set.validators.as_ref()) {
            Some((key, plugins)) => plugins
                .iter()
                .enumerate()
                .map(|(index, plugin)| self.choice(key.join(index), plugin, mistakes))
                .collect(),
            None => vec![default("schema")],
        }
    }

    fn first<'a, T>(
        &'a self,
        role: Role,
        name: &str,
        owner: &Key,
        own: Option<&'a T>,
        pick: impl Fn(&'a PluginSet) -> Option<&'a T>,
    ) -> Option<(Key, &'a T)> {
        let (table, for_role) = match role {
            Role::DatasetMaterializer => ("dataset", &self.plugins.dataset),
            Role::Implementation => ("implementation", &self.plugins.implementation),
            Role::ProblemEvaluator => ("evaluator", &self.plugins.evaluator),
        };
        let plugins = Key::from_iter(["plugins"]);
        let levels = [
            (owner.clone(), own),
            (plugins.join(table), pick(&for_role.set)),
            (plugins, pick(&self.plugins.all)),
        ];
        levels.into_iter().find_map(|(key, choice)| Some((key.join(name), choice?)))
    }

    fn choice(&self, key: Key, plugin: &Plugin, mistakes: &mut Vec<Mistake>) -> PluginChoice {
        let table = match plugin {
            Plugin::Name(name) => return PluginChoice { key, ..default(name) },
            Plugin::Table(table) => table,
        };
        let source = match (&table.path, table.name.clone()) {
            (Some(path), name) => PluginSource::Library { path: self.dir.join(path), name },
            (None, name) => PluginSource::Named(name.unwrap_or_else(|| {
                mistakes.push(key.mistake("a plugin needs `name` or `path`"));
                String::new()
            })),
        };
        let sha256 = table.sha256.as_ref().and_then(|text| {
            super::external::digest(&key.join("sha256"), text)
                .map_err(|mistake| mistakes.push(mistake))
                .ok()
        });
        PluginChoice { key, source, sha256, options: table.options.clone() }
    }
}

fn default(name: &str) -> PluginChoice {
    PluginChoice {
        key: Key::default(),
        source: PluginSource::Named(name.to_owned()),
        sha256: None,
        options: Object::new(),
    }
}
