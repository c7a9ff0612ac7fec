//! The output directory: an SQLite database of attempts, and payload files by digest beside it.

mod clean;
mod ledger;
mod lock;
mod memos;
mod merge;
mod payloads;
mod read;
mod seed;
mod undo;
mod user_files;
mod write;

use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use nix::unistd::{AccessFlags, access};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, OpenFlags};

pub use ledger::{Enrolled, Enrollment, NOT_REUSED, Policy};
pub use memos::Memo;
pub use read::{Found, Stored};
pub use write::Recorder;

const SCHEMA: &str = include_str!("schema.sql");
const IN_VIEW: &str = "SELECT count(*) AS count FROM planned JOIN attempts USING (series) WHERE repetition < repetitions AND NOT retired";
const DATABASE: &str = "metewand.sqlite";
/// "METE", which marks the database as ours.
const APPLICATION_ID: i32 = 0x4d45_5445;
const FORMAT: i32 = 1;

pub struct Store {
    dir: PathBuf,
    connection: Mutex<Connection>,
    /// Held by the one writer; a store without it only reads.
    lock: Option<File>,
    /// The run whose own attempts are in view, in place of the current ones.
    only_run: Option<i64>,
    /// The large payloads that this process has written. While unchanged, they need no second hash.
    just_written: Mutex<std::collections::HashMap<metewand_protocol::Digest, crate::system::Stamp>>,
}

#[derive(Debug, thiserror::Error)]
#[error("there are no results in {}\nRun `metewand host run` first, or name them with --output-dir.", .0.display())]
pub struct NoResults(PathBuf);

impl Store {
    /// Opens the store as its one writer, creating it if need be.
    pub fn create(dir: &Path) -> Result<Self> {
        let create = || -> Result<Self> {
            if !dir.exists() {
                fs::create_dir_all(dir)?;
                fs::write(dir.join(".gitignore"), "*\n")?;
            }
            let lock = lock::acquire(dir)?;
            let connection = Connection::open(dir.join(DATABASE))?;
            let is_new = !is_ours(&connection)?;
            connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")?;
            if is_new {
                connection.execute_batch(&format!("BEGIN; {SCHEMA} PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}; COMMIT"))?;
            }
            let store = Self::with(dir, connection, Some(lock))?;
            store.remove_payload_files(|name| name.starts_with(payloads::PARTIAL))?;
            Ok(store)
        };
        create().with_context(|| format!("cannot use {} as the output directory", dir.display()))
    }

    /// Opens the store to read it as it stands now, whatever a run adds meanwhile.
    pub fn open(dir: &Path) -> Result<Self> {
        let open = || -> Result<Option<Self>> {
            if !dir.join(DATABASE).exists() {
                return Ok(None);
            }
            // Reading a database in this mode takes files beside it, which not everyone may make.
            // One who may not write to it could not remove them, and they would bar its owner.
            let is_at_rest = access(dir, AccessFlags::W_OK)
                .and(access(&dir.join(DATABASE), AccessFlags::W_OK))
                .is_err()
                && !dir.join(format!("{DATABASE}-wal")).exists();
            let address =
                percent_encode(dir.join(DATABASE).as_os_str().as_bytes(), NON_ALPHANUMERIC)
                    .to_string();
            let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_URI;
            let connection = Connection::open_with_flags(
                format!("file:{address}?immutable={is_at_rest}"),
                flags,
            )?;
            connection.execute_batch("PRAGMA query_only = true; BEGIN")?;
            is_ours(&connection)?.then(|| Self::with(dir, connection, None)).transpose()
        };
        let store =
            open().with_context(|| format!("cannot read the results in {}", dir.display()))?;
        Ok(store.ok_or_else(|| NoResults(dir.to_owned()))?)
    }

    /// [`Self::open`], or an empty store where there is none yet.
    pub fn peek(dir: &Path) -> Result<Self> {
        Self::open(dir).or_else(|error| {
            error.downcast::<NoResults>()?;
            let connection = Connection::open_in_memory()?;
            connection.execute_batch(SCHEMA)?;
            Self::with(dir, connection, None)
        })
    }

    fn with(dir: &Path, connection: Connection, lock: Option<File>) -> Result<Self> {
        connection.busy_timeout(Duration::from_secs(30))?;
        connection.set_prepared_statement_cache_capacity(64);
        Ok(Self {
            dir: dir.to_owned(),
            connection: Mutex::new(connection),
            lock,
            only_run: None,
            just_written: Mutex::default(),
        })
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Whether a canonical path is one of its files, or may become one.
    pub fn owns(&self, path: &Path) -> bool {
        let within = self.dir.canonicalize().ok().and_then(|dir| path.strip_prefix(dir).ok());
        let name = within.and_then(|path| path.iter().next()?.to_str());
        name.is_some_and(|name| {
            name.starts_with(DATABASE) || [lock::FILE_NAME, payloads::FOLDER].contains(&name)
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
        File::open(self.dir.join(format!("{DATABASE}-wal")))?.sync_data()?;
        Ok(())
    }
}

/// Whether a file or the database could not grow.
pub fn is_lack_of_room(cause: &(dyn std::error::Error + 'static)) -> bool {
    use rusqlite::ffi::{SQLITE_FULL, SQLITE_IOERR_SHMSIZE};
    use std::io::ErrorKind::{QuotaExceeded, StorageFull};
    let kind = cause.downcast_ref::<std::io::Error>().map(std::io::Error::kind);
    let code = cause.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error);
    matches!(kind, Some(StorageFull | QuotaExceeded))
        || code.is_some_and(|code| {
            matches!(code.extended_code.get(), SQLITE_FULL | SQLITE_IOERR_SHMSIZE)
        })
}

/// True for a store that we can read, false for an empty database.
fn is_ours(connection: &Connection) -> Result<bool> {
    let number = |query: &str| connection.query_row(query, [], |row| row.get::<_, i32>(0));
    match (number("PRAGMA application_id")?, number("PRAGMA user_version")?) {
        (APPLICATION_ID, FORMAT) => Ok(true),
        (APPLICATION_ID, format) => bail!(
            "a newer Metewand wrote it (store format {format}; this version reads {FORMAT}). Upgrade, or choose another --output-dir"
        ),
        _ if number("SELECT count(*) FROM sqlite_schema")? == 0 => Ok(false),
        _ => bail!("{DATABASE} is another program's database. Choose another --output-dir"),
    }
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
