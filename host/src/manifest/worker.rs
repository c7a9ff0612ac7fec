//! A worker as the manifest declares it, whatever its role.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use metewand_protocol::Role;

use super::plugins::Chooser;
use super::{
    Environment, Form, Key, Mistake, ParameterSpace, PluginChoice, files, imports, nearest,
    placeholders, shell_syntax, syntax,
};

#[derive(serde::Deserialize, serde::Serialize)]
pub struct Worker {
    pub key: Key,
    pub role: Role,
    pub form: Form,
    pub build: Option<Vec<String>>,
    /// Files to copy for it, relative to the manifest.
    pub sources: BTreeSet<String>,
    /// Files and folders that it uses where they are: its `inputs`, and those that it names by an
    /// absolute path.
    pub in_place: BTreeSet<PathBuf>,
    /// Those that its code loads by an absolute path.
    pub loaded_in_place: BTreeSet<PathBuf>,
    pub environment: Option<Environment>,
    pub env: BTreeMap<String, String>,
    pub pass_env: BTreeSet<String>,
    pub launcher: PluginChoice,
    pub transport: PluginChoice,
    /// The limit on each request that does the role's work.
    pub timeout: Option<Duration>,
}

/// What all the workers of a manifest have in common.
pub(super) struct Shared<'a> {
    pub dir: &'a Path,
    pub sources: Vec<String>,
    pub environments: BTreeMap<String, Environment>,
    pub plugins: Chooser<'a>,
}

/// One worker's keys.
pub(super) struct Written<'a> {
    pub key: Key,
    pub role: Role,
    pub worker: syntax::Worker,
    pub solving: syntax::Solving,
    pub parameters: &'a ParameterSpace,
    pub timeout: Option<Duration>,
}

impl Worker {
    pub(super) fn new(written: Written, shared: &Shared, mistakes: &mut Vec<Mistake>) -> Self {
        let Written { key, role, worker: written, solving, parameters, timeout } = written;
        let dir = shared.dir;
        let form = Form::new(&key, dir, &written, &solving, mistakes).unwrap_or_else(|mistake| {
            mistakes.push(mistake);
            Form::Command(Vec::new())
        });
        let build = (written.build.as_ref())
            .map(|words| shell_syntax::arguments(&key.join("build"), words, mistakes));
        check_no_placeholders(&key, &written, parameters, mistakes);
        let words = form.words().into_iter().chain(build.iter().flatten().map(String::as_str));
        // A program's parameters become its arguments; any worker's can name a file elsewhere.
        let values = parameters
            .texts()
            .filter(|text| matches!(form, Form::Program(_)) || text.starts_with('/'));
        let (mut in_place, named): (BTreeSet<_>, BTreeSet<_>) = words
            .chain(values)
            .map(PathBuf::from)
            .filter(|path| dir.join(path).is_file())
            .partition(|path| path.is_absolute());

        let mut sources: BTreeSet<_> = named
            .iter()
            .map(|path| files::plain(path))
            .chain(shared.sources.iter().cloned())
            .collect();
        sources.extend(files::sources(dir, &key.join("sources"), &written.sources, mistakes));
        if let Some(program) = form
            .words()
            .first()
            .map(Path::new)
            .filter(|_| written.build.is_some() && !matches!(form, Form::Function { .. }))
        {
            // A program that was once built by hand must not stand in for the build's own.
            if std::fs::read(dir.join(program)).is_ok_and(|bytes| !bytes.starts_with(b"#!")) {
                sources.remove(&files::plain(program));
            }
        }
        let roots = written.env.get("PYTHONPATH").into_iter().flat_map(std::env::split_paths);
        let loaded_in_place = imports::follow(dir, &mut sources, roots);
        in_place.extend(files::inputs(dir, &key.join("inputs"), &written.inputs, mistakes));

        check_variables(&key, &written, mistakes);
        let environment = written.environment.as_ref().and_then(|name| {
            let found = shared.environments.get(name).cloned();
            if found.is_none() {
                let hint = if shared.environments.is_empty() {
                    format!("declare it as [environments.{name}]")
                } else {
                    nearest(name, shared.environments.keys().map(String::as_str))
                };
                mistakes.push(
                    key.join("environment")
                        .mistake(format!("there is no environment `{name}`"))
                        .hint(hint),
                );
            }
            found
        });
        Self {
            launcher: shared.plugins.launcher(role, &key, written.launcher.as_ref(), mistakes),
            transport: shared.plugins.transport(role, &key, written.transport.as_ref(), mistakes),
            build,
            env: written.env,
            pass_env: written.pass_env.into_iter().collect(),
            key,
            role,
            form,
            sources,
            in_place,
            loaded_in_place,
            environment,
            timeout,
        }
    }
}

fn check_no_placeholders(
    key: &Key,
    written: &syntax::Worker,
    parameters: &ParameterSpace,
    mistakes: &mut Vec<Mistake>,
) {
    let lists = [("command", &written.command), ("build", &written.build)];
    let words = lists.into_iter().flat_map(|(name, words)| {
        words.iter().flatten().enumerate().map(move |(at, word)| (key.join(name).join(at), word))
    });
    let values = written.env.iter().map(|(name, value)| (key.join("env").join(name), value));
    mistakes.extend(words.chain(values).filter_map(|(key, text)| {
        placeholders::check_absent(&key, text, |name| parameters.has(name))
    }));
}

fn check_variables(key: &Key, written: &syntax::Worker, mistakes: &mut Vec<Mistake>) {
    let set = written.env.keys().map(|name| (key.join("env").join(name), name));
    let passed = written
        .pass_env
        .iter()
        .enumerate()
        .map(|(index, name)| (key.join("pass_env").join(index), name));
    for (key, name) in set.chain(passed) {
        if name.is_empty() || name.contains(['=', '\0']) {
            mistakes.push(
                key.mistake(format!("{name:?} cannot be the name of an environment variable"))
                    .in_name(),
            );
        } else if name.starts_with("METEWAND_PROTOCOL_") {
            mistakes.push(key.mistake(format!("`{name}` is set by the transport")).in_name());
        }
    }
}
