//! Changes a database whose disk has no room for a transaction, by way of the temporary folder.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::{Context, Result};

use super::database::{DATABASE, LOG, Locking, open_to_write};
use super::{Store, snapshot};
use crate::system::remove_tree;

/// While the database is in the temporary folder, its name in the store is a link to this file.
const REBUILT: &str = "metewand-rebuilt.sqlite";

impl Store {
    /// Calls `change` with the store on a copy of its database, which then takes the original's
    /// place. At each moment one of the two is whole under the database's name.
    pub(super) fn rebuild<T>(mut self, change: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        *self.connection() = rusqlite::Connection::open_in_memory()?;
        let copy = snapshot::take(&self.dir)?;
        *self.connection() = open_to_write(copy.path(), Locking::None)?;
        let (changed, dir, _lock) = (change(&self)?, self.dir.clone(), self.lock.take());
        drop(self);
        let (rebuilt, link) = (copy.path().join(REBUILT), dir.join(REBUILT));
        fs::rename(copy.path().join(DATABASE), &rebuilt)?;
        remove_tree(&link)?;
        symlink(std::path::absolute(rebuilt)?, &link)?;
        fs::rename(link, dir.join(DATABASE))?;
        let _ = copy.keep();
        move_back(&dir).map(|()| changed)
    }
}

/// Moves a rebuilt database into the store in `dir`, if there is one. The caller holds the lock.
pub fn move_back(dir: &Path) -> Result<()> {
    let (database, partial) = (dir.join(DATABASE), dir.join(REBUILT));
    let Some(rebuilt) = database.read_link().ok().filter(|to| to.ends_with(REBUILT)) else {
        return Ok(());
    };
    let move_back = || -> io::Result<()> {
        remove_tree(&dir.join(LOG))?;
        remove_tree(&dir.join(format!("{DATABASE}-shm")))?;
        fs::copy(&rebuilt, &partial)?;
        File::open(&partial)?.sync_all()?;
        fs::rename(&partial, &database)?;
        File::open(dir)?.sync_all()?;
        fs::remove_file(&rebuilt)
    };
    move_back()
        .with_context(|| format!("cannot move the database back from {}", rebuilt.display()))?;
    let _ = rebuilt.parent().map(fs::remove_dir);
    Ok(())
}
