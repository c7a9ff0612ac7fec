//! All that the store knows about one attempt.

use std::collections::BTreeMap;

use anyhow::Result;
use metewand_protocol::{Digest, Sdk};
use serde::Serialize;
use serde_json::{Value, json};

use super::Row;
use crate::record::{Log, PluginRecord, Series};
use crate::store::{Found, Store, Stored};

pub struct Diagnosis {
    pub series: Series,
    pub stored: Stored,
    pub logs: Vec<Log>,
    /// By the names that `[plugins]` gives the roles.
    pub workers: BTreeMap<&'static str, WorkerProvenance>,
}

#[derive(Serialize)]
pub struct WorkerProvenance {
    #[serde(flatten)]
    pub form: Option<crate::manifest::Form>,
    pub sdk: Option<Sdk>,
    pub sources: BTreeMap<String, Digest>,
    /// The versions of the Python and conda packages that it could load.
    pub packages: BTreeMap<String, String>,
    pub installed: BTreeMap<String, Digest>,
    /// The caller's variables that selected its devices and libraries.
    pub inherited: BTreeMap<String, String>,
    pub plugins: Vec<PluginRecord>,
}

#[derive(Debug, thiserror::Error)]
pub enum NoSuchAttempt {
    #[error(
        "no attempt has an ID that starts with `{0}`\n`metewand status` lists the IDs of those that failed."
    )]
    Unknown(String),
    #[error(
        "more than one attempt has an ID that starts with `{0}`, such as {1} and {2}\nGive more of it."
    )]
    Ambiguous(String, String, String),
}

impl WorkerProvenance {
    pub fn of(store: &Store, definition: Digest) -> Result<Self> {
        let (definition, sdk) = store.definition(definition)?;
        let packages = definition.packages();
        Ok(Self {
            form: definition.form,
            sdk,
            sources: definition
                .sources
                .into_iter()
                .map(|(name, file)| (name, file.sha256))
                .collect(),
            packages,
            installed: definition.installed,
            inherited: definition.inherited,
            plugins: definition.plugins,
        })
    }
}

impl Diagnosis {
    pub fn of(store: &Store, prefix: &str) -> Result<Self> {
        let mut found = store.find(prefix, 2)?.into_iter();
        let Found { series, stored, dataset_definition } =
            found.next().ok_or_else(|| NoSuchAttempt::Unknown(prefix.to_owned()))?;
        if let Some(other) = found.next() {
            return Err(
                NoSuchAttempt::Ambiguous(prefix.to_owned(), stored.id, other.stored.id).into()
            );
        }
        let context = &series.context;
        let definitions = [
            ("dataset", dataset_definition),
            ("implementation", context.implementation_definition),
            ("evaluator", context.evaluator_definition),
        ];
        let workers = definitions
            .into_iter()
            .map(|(role, digest)| Ok((role, WorkerProvenance::of(store, digest)?)));
        Ok(Self {
            workers: workers.collect::<Result<_>>()?,
            logs: store.logs(&stored.attempt)?,
            series,
            stored,
        })
    }

    /// The shell command that makes this attempt again.
    pub fn command(&self) -> String {
        let (run, context) = (&self.stored.run, &self.series.context);
        let selection = [
            ("dataset", &context.dataset),
            ("problem", &context.problem),
            ("implementation", &context.implementation),
        ];
        let options = selection.into_iter().chain(run.overrides.iter().map(|text| ("set", text)));
        let quote =
            |word: &str| shlex::try_quote(word).map_or_else(|_| format!("{word:?}"), String::from);
        options.fold(
            format!("metewand host run {}", quote(&run.manifest)),
            |command, (name, value)| format!("{command} --{name}={}", quote(value)),
        )
    }

    pub fn to_json(&self) -> Value {
        let (fault, run) = (self.stored.attempt.outcome.fault(), &self.stored.run);
        json!({
            "attempt": Row::all(&self.series, &self.stored).last(),
            "phase": fault.map(|fault| fault.phase),
            "code": fault.map(|fault| &fault.code),
            "message": self.message(),
            "advice": fault.map(|fault| &fault.advice),
            "details": fault.map(|fault| &fault.details),
            "logs": self.logs,
            "command": self.command(),
            "provenance": {
                "product_version": run.product_version,
                "started_at": run.started_at,
                "git_commit": run.git_commit,
                "machine": run.machine,
                "devices": run.devices,
                "workers": self.workers,
            },
        })
    }

    /// The cause in full.
    pub fn message(&self) -> Option<&str> {
        let outcome = &self.stored.attempt.outcome;
        outcome.fault().and_then(|fault| fault.message.as_deref()).or(outcome.reason())
    }
}
