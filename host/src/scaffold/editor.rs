//! Adds an entry to a manifest, and leaves the rest of its text as it was.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use toml_edit::{DocumentMut, Item, Table};

use super::CannotScaffold;

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct Editor {
    path: PathBuf,
    original: String,
    document: DocumentMut,
}

impl Editor {
    /// A manifest that does not exist yet starts with its folder's name.
    pub fn open(path: &Path) -> Result<Self> {
        let original = match std::fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let absolute = std::path::absolute(path)?;
                let folder = absolute.parent().and_then(Path::file_name).unwrap_or_default();
                format!("name = {}\n", toml_edit::Value::from(&*folder.to_string_lossy()))
            }
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let document = original.parse().map_err(|error| {
            CannotScaffold(format!("{}: {error}Mend that first", path.display()))
        })?;
        Ok(Self { path: path.to_owned(), original, document })
    }

    pub fn names(&self, table: &str) -> Vec<&str> {
        self.document
            .get(table)
            .and_then(Item::as_table_like)
            .into_iter()
            .flat_map(|table| table.iter())
            .map(|(name, _)| name)
            .collect()
    }

    pub fn add(&mut self, table: &str, name: &str, entry: Table) -> Result<(), CannotScaffold> {
        if self.names(table).contains(&name) {
            return Err(CannotScaffold(format!("`{table}` already has `{name}`")));
        }
        let mut implicit = Table::new();
        implicit.set_implicit(true);
        match self.document.entry(table).or_insert(implicit.into()) {
            Item::Table(entries) => drop(entries.insert(name, entry.into())),
            Item::Value(toml_edit::Value::InlineTable(entries)) => {
                drop(entries.insert(name, entry.into_inline_table().into()))
            }
            _ => return Err(CannotScaffold(format!("`{table}` in the manifest is not a table"))),
        }
        Ok(())
    }

    pub fn save(self) -> Result<PathBuf> {
        let mut text = self.document.to_string();
        // toml_edit drops both of these.
        if self.original.contains("\r\n") {
            text = text.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        if self.original.starts_with(BYTE_ORDER_MARK) {
            text.insert_str(0, BYTE_ORDER_MARK);
        }
        replace(&self.path, &text)
            .with_context(|| format!("cannot write {}", self.path.display()))?;
        Ok(self.path)
    }
}

/// In one step, so that a full disk cannot cost the user their manifest.
fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    let Ok(target) = path.canonicalize() else { return std::fs::write(path, text) };
    let mut file = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
    file.as_file().set_permissions(target.metadata()?.permissions())?;
    file.write_all(text.as_bytes())?;
    file.persist(target)?;
    Ok(())
}
