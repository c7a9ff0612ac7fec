//! The tools and libraries that a worker's arguments and scripts name. One that is used for a
//! moment is gone before the host could see it, so any word that names one counts.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::executable::{Resolved, Search};
use super::script::{self, is_script_by_name, words};
use super::{Commission, Workshop};

/// How many scripts deep the calls are followed.
const DEEPEST: usize = 3;
const LONGEST_SCRIPT: u64 = 1 << 20;

impl Workshop<'_, '_> {
    pub(super) fn mentioned(
        &mut self,
        commission: &Commission,
        programs: &[Resolved],
        search: Search,
        library_path: &[PathBuf],
    ) -> Vec<Resolved> {
        let declared = commission.declared;
        let arguments = programs
            .iter()
            .filter(|program| program.interpreter.is_none())
            .flat_map(|program| &program.command);
        let scripts = search.files.iter().filter(|(name, file)| {
            declared.sources.contains(*name) && (file.executable || is_script_by_name(name))
        });
        let mut texts: Vec<_> = arguments
            .chain(&commission.filled)
            .chain(search.variables.get("LD_PRELOAD"))
            .cloned()
            .chain(scripts.flat_map(|(name, _)| commands_in(&self.dir.join(name))))
            .chain(
                declared
                    .in_place
                    .union(&declared.loaded_in_place)
                    .flat_map(|path| commands_in(path)),
            )
            .chain(programs.iter().flat_map(installed_script))
            .collect();
        let (mut seen, mut found) = (BTreeSet::new(), Vec::new());
        for _ in 0..DEEPEST {
            let named: Vec<_> = texts
                .iter()
                .flat_map(|text| words(text))
                .filter(|word| seen.insert(word.to_string()))
                .filter_map(|word| library(word, library_path).or_else(|| self.tool(word, search)))
                .collect();
            texts = named.iter().flat_map(installed_script).collect();
            found.extend(named);
        }
        found
    }

    fn tool(&mut self, word: &str, search: Search) -> Option<Resolved> {
        let found = self.finder.resolve(&[word.to_owned()], search).ok()?;
        which::which(self.dir.join(&found.command[0])).is_ok().then_some(found)
    }
}

fn library(word: &str, library_path: &[PathBuf]) -> Option<Resolved> {
    if !word.ends_with(".so") && !word.contains(".so.") {
        return None;
    }
    let mut places = library_path.iter().map(|folder| folder.join(word)).chain([word.into()]);
    let path = places.find(|path| path.is_absolute() && path.is_file())?;
    Some(Resolved { command: vec![path.to_string_lossy().into_owned()], interpreter: None })
}

fn installed_script(program: &Resolved) -> Vec<String> {
    let path = Path::new(&program.command[0]);
    if path.is_absolute() && program.interpreter.is_none() { commands_in(path) } else { Vec::new() }
}

fn commands_in(path: &Path) -> Vec<String> {
    let (name, mut bytes) = (path.to_string_lossy(), Vec::new());
    let Ok(mut file) = std::fs::File::open(path) else { return Vec::new() };
    let is_script = file.by_ref().take(2).read_to_end(&mut bytes).is_ok()
        && (bytes == b"#!" || is_script_by_name(&name));
    if !is_script || file.take(LONGEST_SCRIPT).read_to_end(&mut bytes).is_err() {
        return Vec::new();
    }
    script::commands(&name, &String::from_utf8_lossy(&bytes))
}
