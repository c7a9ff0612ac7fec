//! `metewand host plugins`

use std::collections::BTreeSet;

use anyhow::Result;
use clap::Args;
use indexmap::IndexMap;
use metewand_protocol::Role;
use serde::Serialize;
use serde_json::{Value, json};

use super::Exit;
use super::options::{ManifestOptions, Output};
use crate::plugins::Lineup;
use crate::record::{PluginRecord, identity, noun};
use crate::terminal::Table;

/// List the plugins in force
#[derive(Args)]
pub struct Plugins {
    #[command(flatten)]
    manifest: ManifestOptions,
}

#[derive(Serialize)]
struct InForce<'a> {
    #[serde(flatten)]
    record: &'a PluginRecord,
    origin: String,
    roles: BTreeSet<Role>,
}

impl Plugins {
    pub fn execute(self, output: Output) -> Result<Exit> {
        let lineup = Lineup::new(&self.manifest.load()?)?;
        let mut plugins = IndexMap::new();
        for about in lineup.about() {
            let origin = about
                .origin
                .as_ref()
                .map_or("built-in".to_owned(), |path| path.display().to_string());
            let plugin = plugins.entry(identity(&(&about.record, &origin))).or_insert(InForce {
                record: &about.record,
                origin,
                roles: BTreeSet::new(),
            });
            plugin.roles.insert(about.role);
        }
        let mut plugins: Vec<_> = plugins.into_values().collect();
        plugins.sort_by_key(|plugin| plugin.record.kind.to_string());
        output.print(|| json!({"plugins": plugins}), || table(&plugins))?;
        Ok(Exit::Success)
    }
}

fn table(plugins: &[InForce]) -> String {
    let mut table = Table::new(
        ["kind", "name", "version", "for", "origin", "options"].map(|heading| (heading, false)),
    );
    for InForce { record, origin, roles } in plugins {
        let options = if record.options.is_empty() {
            String::new()
        } else {
            Value::from(record.options.clone()).to_string()
        };
        let roles = roles.iter().map(|&role| noun(role)).collect::<Vec<_>>().join(", ");
        table.push([
            record.kind.to_string(),
            record.name.clone(),
            record.version.clone(),
            roles,
            origin.clone(),
            options,
        ]);
    }
    table.to_string()
}
