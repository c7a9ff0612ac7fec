//! Opens the SQLite database in the way that its file system allows, and checks its format.
//!
//! SQLite's readers and writer share the index of the write-ahead log in memory, which needs one
//! host and a local disk. Anywhere else the writer keeps that index to itself, and readers use a
//! [`snapshot`].

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use nix::unistd::{AccessFlags, access};
use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rusqlite::{Connection, OpenFlags, ffi};

use super::{checksums, lock, snapshot};
use crate::system::is_on_local_disk;

pub const SCHEMA: &str = include_str!("schema.sql");
pub const DATABASE: &str = "metewand.sqlite";
pub const LOG: &str = "metewand.sqlite-wal";
/// "METE", which marks the database as ours.
const APPLICATION_ID: i32 = 0x4d45_5445;
/// Format 1 has the same tables, in pages without checksums.
const FORMAT: i32 = 2;

#[derive(Debug, thiserror::Error)]
#[error("{DATABASE} is damaged: {0}")]
struct Damaged(String);

#[derive(Clone, Copy, PartialEq)]
pub enum Locking {
    /// Other connections on this host may read.
    Shared,
    /// No other may, and so no file is needed for the log's index.
    Exclusive,
    /// The same, without asking the file system for locks.
    None,
}

/// Opens the database in `dir` as its writer. It is created, or brought to the current format.
pub fn open_to_write(dir: &Path, locking: Locking) -> Result<Connection> {
    let open = || -> Result<_> {
        let connection = connect(dir, OpenFlags::SQLITE_OPEN_CREATE, locking)?;
        let format = format(&connection)?;
        let pages: i64 = connection.query_row("PRAGMA page_count", [], |row| row.get(0))?;
        let is_without_room = pages > 0 && !checksums::has_room(&connection)?;
        checksums::reserve_room(&connection)?;
        // The last of these is a read, which opens the log.
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA user_version",
        )?;
        Ok((connection, format, is_without_room))
    };
    let (connection, format, is_without_room) = open()?;
    checksums::enable_in_log(&connection);
    if is_without_room {
        match connection.execute_batch("VACUUM").map_err(Into::into) {
            // The store stays without checksums, so that `clean` can make room.
            Err(error) if super::lacks_room(&error) => {
                drop(connection);
                return Ok(open()?.0);
            }
            rewritten => rewritten?,
        }
    }
    if format != Some(FORMAT) {
        let schema = if format.is_none() { SCHEMA } else { "" };
        connection.execute_batch(&format!("BEGIN; {schema} PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}; COMMIT"))?;
    }
    Ok(connection)
}

/// Opens the database in `dir` as it stands now. None if it is empty.
pub fn open_to_read(dir: &Path) -> Result<Option<Connection>> {
    let begin = |dir: &Path, locking| -> Result<_> {
        let connection = connect(dir, OpenFlags::empty(), locking)?;
        connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, locking == Locking::None)?;
        connection.execute_batch("PRAGMA query_only = true; BEGIN")?;
        Ok(format(&connection)?.map(|_| connection))
    };
    // A reader makes files beside the database. One who may not write to it could not remove
    // them, and they would bar its owner.
    let may_write = |path: &Path| access(path, AccessFlags::W_OK).is_ok();
    if is_on_local_disk(dir)
        && !lock::has_unseen_writer(dir)
        && may_write(dir)
        && may_write(&dir.join(DATABASE))
    {
        match begin(dir, Locking::Shared) {
            Err(error) if super::lacks_room(&error) => {}
            opened => return opened,
        }
    }
    // The copy's files are removed once they are open.
    let from_snapshot = || {
        let copy = snapshot::take(dir)?;
        let connection = begin(copy.path(), Locking::None)?;
        connection.iter().try_for_each(check)?;
        Ok(connection)
    };
    // A file system's caches may serve one file of a live writer as it was a moment ago.
    from_snapshot().or_else(|_: anyhow::Error| from_snapshot())
}

/// Keeps a reader that is closed from removing the log of a writer that it cannot see.
pub fn spare_log(connection: &Connection, dir: &Path) {
    if lock::has_unseen_writer(dir) {
        let _ = connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
    }
}

fn connect(dir: &Path, flags: OpenFlags, locking: Locking) -> Result<Connection> {
    let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let vfs = if locking == Locking::None { "unix-none" } else { "unix" };
    // An absolute path is never taken for a URI.
    let path = std::path::absolute(dir.join(DATABASE))?;
    let connection = Connection::open_with_flags_and_vfs(path, flags, vfs)?;
    checksums::enable(&connection, |header| {
        let number = |at: usize| i32::from_be_bytes(std::array::from_fn(|i| header[at + i]));
        // The pages of a later format, or of another program, may end in something else.
        let is_known = number(60) <= FORMAT && [0, APPLICATION_ID].contains(&number(68));
        *header == [0; 100] || (is_known && checksums::has_room_by_header(header))
    });
    connection.busy_timeout(Duration::from_secs(30))?;
    connection.set_prepared_statement_cache_capacity(64);
    if locking != Locking::Shared {
        connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
    }
    Ok(connection)
}

/// The format of a store that we can read. None for an empty database.
fn format(connection: &Connection) -> Result<Option<i32>> {
    let number = |query: &str| connection.query_row(query, [], |row| row.get::<_, i32>(0));
    match (number("PRAGMA application_id")?, number("PRAGMA user_version")?) {
        (APPLICATION_ID, 1) => check(connection).map(|()| Some(1)),
        (APPLICATION_ID, FORMAT) if checksums::has_room(connection)? => Ok(Some(FORMAT)),
        (APPLICATION_ID, ..=FORMAT) => Err(Damaged("its header is wrong".to_owned()).into()),
        (APPLICATION_ID, format) => bail!(
            "a newer Metewand wrote it (store format {format}; this version reads {FORMAT}). Upgrade, or choose another --output-dir"
        ),
        _ if number("SELECT count(*) FROM sqlite_schema")? == 0 => Ok(None),
        _ => bail!("{DATABASE} is another program's database. Choose another --output-dir"),
    }
}

/// Reads every page, and holds each index against its table.
pub fn check(connection: &Connection) -> Result<()> {
    let verdict: String =
        connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    ensure!(verdict == "ok", Damaged(verdict.replace('\n', " ")));
    Ok(())
}

/// Whether the database is not as it was written.
pub fn is_damaged(error: &anyhow::Error) -> bool {
    use rusqlite::ErrorCode::{DatabaseCorrupt, NotADatabase};
    error.chain().any(|cause| {
        let code = cause.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error);
        cause.is::<Damaged>()
            || code.is_some_and(|it| {
                matches!(it.code, DatabaseCorrupt | NotADatabase)
                    || it.extended_code.get() == ffi::SQLITE_IOERR_DATA
            })
    })
}
