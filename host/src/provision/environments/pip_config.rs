//! Where pip is told to find packages. uv reads neither pip's files nor its variables, and would
//! fetch a private package's namesake from the public index.

use std::env;
use std::path::PathBuf;

use configparser::ini::Ini;

use crate::worker::variables::Variables;

/// Each of pip's settings with uv's variable for it.
const SETTINGS: [(&str, &str); 5] = [
    ("index-url", "UV_INDEX_URL"),
    ("extra-index-url", "UV_EXTRA_INDEX_URL"),
    ("find-links", "UV_FIND_LINKS"),
    ("trusted-host", "UV_INSECURE_HOST"),
    ("cert", "SSL_CERT_FILE"),
];

#[derive(Default)]
pub struct PipConfig {
    /// Variables for uv. A command line would show an index's password to other users.
    pub variables: Variables,
    pub no_index: bool,
}

impl PipConfig {
    /// An index that `requirements` name comes before pip's, and so do uv's own variables.
    pub fn read(requirements: &[String]) -> Result<Self, String> {
        let mut ini = Ini::new();
        ini.set_multiline(true);
        ini.set_inline_comment_symbols(Some(&[]));
        for file in files().into_iter().filter(|file| file.is_file()) {
            // The parser's message may quote a line with a password.
            ini.load_and_append(&file).map_err(|_| format!("cannot read {}", file.display()))?;
        }
        let setting = |name: &str| {
            let spelled = name.replace('-', "_");
            let in_files = ["install", "global"]
                .into_iter()
                .find_map(|section| ini.get(section, name).or_else(|| ini.get(section, &spelled)));
            variable(&format!("PIP_{}", spelled.to_uppercase())).or(in_files)
        };
        let has_index = variable("UV_DEFAULT_INDEX").is_some()
            || requirements.iter().any(|it| it.starts_with("-i") || it.starts_with("--index-url"));
        let variables = SETTINGS.into_iter().filter_map(|(name, for_uv)| {
            let is_open = variable(for_uv).is_none() && !(has_index && name == "index-url");
            let value = setting(name).filter(|_| is_open)?;
            let separator = if name == "find-links" { "," } else { " " };
            Some((for_uv.to_owned(), Vec::from_iter(value.split_whitespace()).join(separator)))
        });
        let is_true = |it: String| ["1", "true", "yes", "on"].contains(&&*it.to_lowercase());
        Ok(Self {
            variables: variables.collect(),
            no_index: setting("no-index").is_some_and(is_true),
        })
    }

    /// What decides where packages come from, without the credentials, which may change daily.
    pub fn origins(&self) -> Vec<&str> {
        let words = self.variables.iter().filter(|(name, _)| name.starts_with("UV_"));
        let places = words.flat_map(|(_, value)| value.split([' ', ',']));
        places.filter_map(|it| it.rsplit('@').next()).chain(self.no_index.then_some("")).collect()
    }
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// pip's configuration files. A later one overrides an earlier.
fn files() -> Vec<PathBuf> {
    let chosen = variable("PIP_CONFIG_FILE").map(PathBuf::from);
    if chosen.as_ref().is_some_and(|file| file == "/dev/null") {
        return Vec::new();
    }
    let system = variable("XDG_CONFIG_DIRS").unwrap_or("/etc/xdg".to_owned());
    let mut folders: Vec<_> = env::split_paths(&system).map(|folder| folder.join("pip")).collect();
    folders.push("/etc".into());
    if let Some(home) = env::home_dir().filter(|_| !chosen.iter().any(|file| file.exists())) {
        let config = variable("XDG_CONFIG_HOME").map_or(home.join(".config"), PathBuf::from);
        folders.extend([home.join(".pip"), config.join("pip")]);
    }
    folders.extend(variable("VIRTUAL_ENV").or_else(|| variable("CONDA_PREFIX")).map(PathBuf::from));
    folders.into_iter().map(|folder| folder.join("pip.conf")).chain(chosen).collect()
}
