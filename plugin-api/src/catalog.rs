//! The plugins that one library holds, and how each is set up.

use std::fmt;
use std::path::PathBuf;

use metewand_protocol::json::Object;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, Launcher, Result, Role, Transport, Validator};

#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Launcher,
    Transport,
    Validator,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct PluginInfo {
    pub kind: Kind,
    pub name: String,
    pub version: String,
}

/// What a plugin is told before anything runs, which is the time to refuse bad options.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Setup {
    /// The role of the worker that it serves, or whose output it judges.
    pub role: Role,
    #[serde(default)]
    pub options: Object,
    /// The manifest's folder, to which paths in options are relative.
    pub benchmark_dir: PathBuf,
    /// For a validator, the JSON Schema that the manifest declares for that output.
    pub schema: Option<Value>,
}

impl Setup {
    /// Without options or a schema. Code that ends in `..Setup::new(…)` survives a new field.
    pub fn new(role: Role, benchmark_dir: PathBuf) -> Self {
        Self { role, options: Object::default(), benchmark_dir, schema: None }
    }

    /// The options as a type, best one with `#[serde(deny_unknown_fields)]`.
    pub fn options<T: DeserializeOwned>(&self) -> Result<T> {
        serde_path_to_error::deserialize(Value::from(self.options.clone()))
            .map_err(|error| Error::misconfigured(format!("wrong `options`: {error}")))
    }

    /// For a plugin that takes none.
    pub fn no_options(&self) -> Result<()> {
        match self.options.keys().next() {
            Some(name) => {
                Err(Error::misconfigured(format!("it takes no options; remove `{name}`")))
            }
            None => Ok(()),
        }
    }
}

pub(crate) type Makers<T> = Vec<(String, Box<dyn Fn(&Setup) -> Result<Box<T>> + Send + Sync>)>;

/// The plugins of a library, each by its name and the function that sets it up.
pub struct Catalog {
    version: String,
    pub(crate) launchers: Makers<dyn Launcher>,
    pub(crate) transports: Makers<dyn Transport>,
    pub(crate) validators: Makers<dyn Validator>,
}

impl Catalog {
    /// `version` is recorded with every attempt.
    pub fn new(version: &str) -> Self {
        Self {
            version: version.to_owned(),
            launchers: Vec::new(),
            transports: Vec::new(),
            validators: Vec::new(),
        }
    }

    pub fn launcher<T: Launcher + 'static>(
        mut self,
        name: &str,
        make: fn(&Setup) -> Result<T>,
    ) -> Self {
        self.launchers.push((name.to_owned(), Box::new(move |setup| Ok(Box::new(make(setup)?)))));
        self
    }

    pub fn transport<T: Transport + 'static>(
        mut self,
        name: &str,
        make: fn(&Setup) -> Result<T>,
    ) -> Self {
        self.transports.push((name.to_owned(), Box::new(move |setup| Ok(Box::new(make(setup)?)))));
        self
    }

    pub fn validator<T: Validator + 'static>(
        mut self,
        name: &str,
        make: fn(&Setup) -> Result<T>,
    ) -> Self {
        self.validators.push((name.to_owned(), Box::new(move |setup| Ok(Box::new(make(setup)?)))));
        self
    }

    pub(crate) fn plugins(&self) -> Vec<PluginInfo> {
        let launchers = self.launchers.iter().map(|(name, _)| (Kind::Launcher, name));
        let transports = self.transports.iter().map(|(name, _)| (Kind::Transport, name));
        let validators = self.validators.iter().map(|(name, _)| (Kind::Validator, name));
        let info = |(kind, name): (Kind, &String)| PluginInfo {
            kind,
            name: name.clone(),
            version: self.version.clone(),
        };
        launchers.chain(transports).chain(validators).map(info).collect()
    }
}
