//! A worker as the manifest declares it, whatever its role.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use metewand_protocol::Role;

use super::plugins::Chooser;
use super::{Key, Mistake, PluginChoice, files, syntax};

pub struct Worker {
    pub key: Key,
    pub role: Role,
    pub command: Vec<String>,
    pub build: Option<Vec<String>>,
    /// Files to copy for it, relative to the manifest.
    pub sources: BTreeSet<String>,
    pub env: BTreeMap<String, String>,
    pub pass_env: BTreeSet<String>,
    pub launcher: PluginChoice,
    pub transport: PluginChoice,
    /// The limit on each request that does the role's work.
    pub timeout: Option<std::time::Duration>,
}

/// What all the workers of a manifest have in common.
pub(super) struct Shared<'a> {
    pub dir: &'a Path,
    pub sources: Vec<String>,
    pub plugins: Chooser<'a>,
}

impl Worker {
    pub(super) fn new(
        key: Key,
        role: Role,
        written: syntax::Worker,
        timeout: Option<std::time::Duration>,
        shared: &Shared,
        mistakes: &mut Vec<Mistake>,
    ) -> Self {
        let command = written.command.unwrap_or_else(|| {
            let mistake = key.mistake(format!("[{key}] does not say what to run")).in_name();
            mistakes.push(mistake.hint("add `command = [\"program\", \"argument\"]`"));
            Vec::new()
        });
        let words = command.iter().chain(written.build.iter().flatten()).map(Path::new);
        let named = words.filter(|path| path.is_relative() && shared.dir.join(path).is_file());
        let mut sources: BTreeSet<_> =
            named.map(files::plain).chain(shared.sources.iter().cloned()).collect();
        sources.extend(files::sources(
            shared.dir,
            &key.join("sources"),
            &written.sources,
            mistakes,
        ));
        if let Some(program) = command.first().map(Path::new).filter(|_| written.build.is_some()) {
            // A program that was once built by hand must not stand in for the build's own.
            if std::fs::read(shared.dir.join(program)).is_ok_and(|bytes| !bytes.starts_with(b"#!"))
            {
                sources.remove(&files::plain(program));
            }
        }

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
        Self {
            launcher: shared.plugins.launcher(role, &key, written.launcher.as_ref(), mistakes),
            transport: shared.plugins.transport(role, &key, written.transport.as_ref(), mistakes),
            build: written.build,
            env: written.env,
            pass_env: written.pass_env.into_iter().collect(),
            key,
            role,
            command,
            sources,
            timeout,
        }
    }
}
