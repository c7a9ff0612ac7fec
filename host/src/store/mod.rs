//! The output directory: an SQLite database of attempts, and payload files by digest beside it.

mod checksums;
mod clean;
mod database;
mod ledger;
mod lock;
mod memos;
mod merge;
mod payloads;
mod read;
mod seed;
mod snapshot;
mod undo;
mod user_files;
mod write;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use rusqlite::Connection;

pub use database::is_damaged;
use database::{DATABASE, LOG, Locking};
pub use ledger::{Enrolled, Enrollment, NOT_REUSED, Policy};
pub use memos::Memo;
pub use payloads::StagedPayload;
pub use read::{Found, Stored};
pub use write::Recorder;

/// The attempts of the manifest as last run, to follow `FROM`.
const IN_VIEW: &str =
    "planned JOIN attempts USING (series) WHERE repetition < repetitions AND NOT retired";

pub struct Store {
    dir: PathBuf,
    /// Comes before `lock`, so that it is closed first.
    connection: Arc<Mutex<Connection>>,
    /// Held by the one writer; a store without it only reads.
    lock: Option<lock::Lock>,
    /// The run whose own attempts are in view, in place of the current ones.
    only_run: Option<i64>,
    /// The large payloads that this process has hashed. While unchanged, they need no second hash.
    just_written: Mutex<std::collections::HashMap<metewand_protocol::Digest, crate::system::Stamp>>,
}

#[derive(Debug, thiserror::Error)]
#[error("there are no results in {}\nRun `metewand host run` first, or name them with --output-dir.", .0.display())]
pub struct NoResults(PathBuf);

impl Store {
    /// Opens the store as its one writer, creating it if need be.
    pub fn create(dir: &Path) -> Result<Self> {
        Self::create_with(dir, |open| open())
    }

    /// [`Self::create`], only if there is a store already.
    pub fn open_as_writer(dir: &Path) -> Result<Self> {
        anyhow::ensure!(dir.join(DATABASE).exists(), NoResults(dir.to_owned()));
        Self::create(dir)
    }

    /// [`Self::create`], but nothing is taken to be intact. A damaged database is renamed, and a
    /// new one takes its place. Gives the new name too.
    pub fn create_or_replace(dir: &Path) -> Result<(Self, Option<PathBuf>)> {
        let mut renamed = None;
        let store = Self::create_with(dir, |open| {
            match open().and_then(|connection| database::check(&connection).map(|()| connection)) {
                Err(error) if is_damaged(&error) => {
                    let mut names = (1..).map(|n| dir.join(format!("{DATABASE}.damaged-{n}")));
                    let name = renamed.insert(names.find(|it| !it.exists()).unwrap_or_default());
                    // There is a log only after a run was killed.
                    let _ = fs::rename(dir.join(LOG), format!("{}-wal", name.display()));
                    fs::rename(dir.join(DATABASE), name)?;
                    open()
                }
                opened => opened,
            }
        })?;
        store.distrust_payloads()?;
        Ok((store, renamed))
    }

    /// `connect` is called under the lock, with the function that opens the database.
    fn create_with(
        dir: &Path,
        connect: impl FnOnce(&dyn Fn() -> Result<Connection>) -> Result<Connection>,
    ) -> Result<Self> {
        let create = || -> Result<Self> {
            if !dir.exists() {
                fs::create_dir_all(dir)?;
                fs::write(dir.join(".gitignore"), "*\n")?;
            }
            let lock = lock::acquire(dir)?;
            payloads::remove_files(dir, |name| name.starts_with(payloads::PARTIAL))?;
            let connection = connect(&|| open_under(&lock, dir))?;
            Ok(Self::with(dir, connection, Some(lock)))
        };
        create().with_context(|| format!("cannot use {} as the output directory", dir.display()))
    }

    /// Opens the store to read it as it stands now, whatever a run adds meanwhile.
    pub fn open(dir: &Path) -> Result<Self> {
        let connection = dir.join(DATABASE).exists().then(|| database::open_to_read(dir));
        let connection = connection
            .transpose()
            .with_context(|| format!("cannot read the results in {}", dir.display()))?;
        Ok(Self::with(dir, connection.flatten().ok_or_else(|| NoResults(dir.to_owned()))?, None))
    }

    /// [`Self::open`], or an empty store where there is none yet.
    pub fn peek(dir: &Path) -> Result<Self> {
        Self::open(dir).or_else(|error| {
            error.downcast::<NoResults>()?;
            let connection = Connection::open_in_memory()?;
            connection.execute_batch(database::SCHEMA)?;
            Ok(Self::with(dir, connection, None))
        })
    }

    /// The same store on the same connection, as one that only reads.
    pub fn reader(&self) -> Self {
        Self {
            dir: self.dir.clone(),
            connection: self.connection.clone(),
            lock: None,
            only_run: self.only_run,
            just_written: Mutex::default(),
        }
    }

    fn with(dir: &Path, connection: Connection, lock: Option<lock::Lock>) -> Self {
        Self {
            dir: dir.to_owned(),
            connection: Arc::new(Mutex::new(connection)),
            lock,
            only_run: None,
            just_written: Mutex::default(),
        }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The relative path from the output directory to another folder.
    pub fn path_to(&self, folder: &Path) -> Option<String> {
        let (from, to) = (self.dir.canonicalize().ok()?, folder.canonicalize().ok()?);
        let (up, down) = from
            .ancestors()
            .enumerate()
            .find_map(|(up, it)| Some((up, to.strip_prefix(it).ok()?)))?;
        Some("../".repeat(up) + down.to_str()?)
    }

    /// Whether a canonical path is one of its files, or may become one.
    pub fn owns(&self, path: &Path) -> bool {
        let within = self.dir.canonicalize().ok().and_then(|dir| path.strip_prefix(dir).ok());
        let name = within.and_then(|path| path.iter().next()?.to_str());
        name.is_some_and(|name| {
            name.starts_with(DATABASE)
                || name.starts_with(lock::FILE_NAME)
                || name == payloads::FOLDER
        })
    }

    pub fn is_writable(&self) -> bool {
        self.lock.is_some()
    }

    pub fn has_another_writer(&self) -> bool {
        self.lock.is_none() && lock::is_held(&self.dir)
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The connection, in a transaction that lasts until the next [`Self::commit`].
    fn writing(&self) -> Result<MutexGuard<'_, Connection>> {
        let connection = self.connection();
        if connection.is_autocommit() {
            connection.prepare_cached("BEGIN")?.execute([])?;
        }
        Ok(connection)
    }

    /// A store that only reads lets this pass, so that `plan` can take the path of a run.
    fn write(&self, statement: &str, parameters: impl rusqlite::Params) -> Result<()> {
        if self.is_writable() {
            self.writing()?
                .prepare_cached(statement)?
                .execute(parameters)
                .with_context(|| self.unwritable())?;
        }
        Ok(())
    }

    fn unwritable(&self) -> String {
        format!("cannot write to the store in {}", self.dir.display())
    }

    /// Makes what was written survive the death of this process.
    pub fn commit(&self) -> Result<()> {
        self.write("COMMIT", [])
    }

    /// Makes what was committed survive a power cut.
    fn sync(&self) -> Result<()> {
        // SQLite holds no lock on this file, so closing it again releases none.
        File::open(self.dir.join(LOG))?.sync_data()?;
        Ok(())
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if self.lock.is_none() && Arc::strong_count(&self.connection) == 1 {
            database::spare_log(&self.connection(), &self.dir);
        }
    }
}

fn open_under(lock: &lock::Lock, dir: &Path) -> Result<Connection> {
    let alone = if lock.has_record_lock { Locking::Exclusive } else { Locking::None };
    if lock.has_record_lock && crate::system::is_on_local_disk(dir) {
        match database::open_to_write(dir, Locking::Shared) {
            Err(error) if lacks_room(&error) => {}
            opened => return opened,
        }
    }
    database::open_to_write(dir, alone)
}

/// Whether a file or the database could not grow. SQLite has no code of its own for a quota, and
/// reports it as a write or a sync that failed.
pub fn lacks_room(error: &anyhow::Error) -> bool {
    use rusqlite::ffi::{
        SQLITE_FULL, SQLITE_IOERR_FSYNC, SQLITE_IOERR_SHMSIZE, SQLITE_IOERR_WRITE,
    };
    use std::io::ErrorKind::{QuotaExceeded, StorageFull};
    error.chain().any(|cause| {
        let kind = cause.downcast_ref::<std::io::Error>().map(std::io::Error::kind);
        let code = cause.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error);
        matches!(kind, Some(StorageFull | QuotaExceeded))
            || code.is_some_and(|code| {
                matches!(
                    code.extended_code.get(),
                    SQLITE_FULL | SQLITE_IOERR_SHMSIZE | SQLITE_IOERR_WRITE | SQLITE_IOERR_FSYNC
                )
            })
    })
}

/// A column that holds the JSON of `T`.
struct Json<T>(T);

impl<T: serde::Serialize> rusqlite::ToSql for Json<T> {
    fn to_sql(&self, column: rusqlite::types::Assign) -> rusqlite::Result<()> {
        let text = serde_json::to_string(&self.0);
        text.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?
            .into_sql(column)
    }
}

impl<T: serde::de::DeserializeOwned> rusqlite::types::FromSql for Json<T> {
    fn column_result(value: rusqlite::types::ValueRef<'_>) -> rusqlite::types::FromSqlResult<Self> {
        serde_json::from_slice(value.as_bytes()?)
            .map(Json)
            .map_err(rusqlite::types::FromSqlError::other)
    }
}
