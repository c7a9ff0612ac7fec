//! A checksum in the last eight bytes of each page of the database file, which SQLite reserves.
//!
//! It is added as a page is written to that file, and checked and cleared as the page is read. So
//! a commit costs no more, and pages in the write-ahead log, which has checksums of its own, end in
//! zeros. Such a page is accepted in the file too: any SQLite program that opens the store of a
//! killed run copies the log there.

use std::ffi::{c_int, c_void};

use rusqlite::ffi::{self, sqlite3_file, sqlite3_io_methods};
use rusqlite::{Connection, FileControl};
use twox_hash::XxHash64;

const SIZE: usize = 8;
/// Shorter reads are of the database's header.
const SMALLEST_PAGE: usize = 512;

/// SQLite is given a pointer to the first field, through which the methods find the second.
#[repr(C)]
struct Methods {
    checking: sqlite3_io_methods,
    original: sqlite3_io_methods,
}

/// Has a new database, or the next `VACUUM`, leave room for checksums.
pub fn reserve_room(connection: &Connection) -> rusqlite::Result<()> {
    connection.file_control(None::<&str>, FileControl::ReserveBytes(&mut (SIZE as c_int)))
}

/// Whether the pages of a database that has been read from have that room.
pub fn has_room(connection: &Connection) -> rusqlite::Result<bool> {
    let mut size = -1;
    connection.file_control(None::<&str>, FileControl::ReserveBytes(&mut size))?;
    Ok(size == SIZE as c_int)
}

/// Has the connection write and check checksums from now on, if `is_wanted` says so of the
/// database's header. That is all zeros for an empty file. Gives whether it does, and must not be
/// called again if so.
pub fn enable(connection: &Connection, is_wanted: impl FnOnce(&[u8; 100]) -> bool) -> bool {
    let (mut file, mut header) = (std::ptr::null_mut::<sqlite3_file>(), [0; 100]);
    // SAFETY: this operation stores a pointer to the main file, which lives as long as the
    // connection. No other thread uses the connection, and `close` frees the new methods.
    unsafe {
        let (operation, answer) = (ffi::SQLITE_FCNTL_FILE_POINTER, (&raw mut file).cast());
        ffi::sqlite3_file_control(connection.handle(), c"main".as_ptr(), operation, answer);
        let Some(&original) = file.as_ref().and_then(|file| file.pMethods.as_ref()) else {
            return false;
        };
        original.xRead.inspect(|read| _ = read(file, header.as_mut_ptr().cast(), 100, 0));
        let is_wanted = is_wanted(&header);
        if is_wanted {
            let checking = sqlite3_io_methods {
                xRead: Some(read),
                xWrite: Some(write),
                xClose: Some(close),
                xDeviceCharacteristics: Some(characteristics),
                ..original
            };
            (*file).pMethods = Box::into_raw(Box::new(Methods { checking, original })).cast();
        }
        is_wanted
    }
}

/// Whether a database with this header has room for checksums.
pub fn has_room_by_header(header: &[u8; 100]) -> bool {
    usize::from(header[20]) == SIZE
}

/// The offset counts, so that a page in the wrong place is noticed.
fn checksum(content: &[u8], offset: i64) -> [u8; SIZE] {
    XxHash64::oneshot(offset as u64, content).to_le_bytes()
}

/// # Safety
/// `enable` must have replaced the methods of `file`.
unsafe fn original<'a>(file: *mut sqlite3_file) -> &'a sqlite3_io_methods {
    // SAFETY: `enable` made `pMethods` point to a `Methods`.
    unsafe { &(*(*file).pMethods.cast::<Methods>()).original }
}

unsafe extern "C" fn read(file: *mut sqlite3_file, to: *mut c_void, size: c_int, at: i64) -> c_int {
    // SAFETY: SQLite passes our file, and a buffer of `size` bytes.
    let status = unsafe { original(file).xRead.map(|read| read(file, to, size, at)) };
    let status = status.unwrap_or(ffi::SQLITE_IOERR_READ);
    if (size as usize) < SMALLEST_PAGE
        || ![ffi::SQLITE_OK, ffi::SQLITE_IOERR_SHORT_READ].contains(&status)
    {
        return status;
    }
    // SAFETY: the whole buffer is filled, after a short read with zeros.
    let page = unsafe { std::slice::from_raw_parts_mut(to.cast::<u8>(), size as usize) };
    let (content, stored) = page.split_at_mut(size as usize - SIZE);
    let is_intact = match status {
        ffi::SQLITE_OK => *stored == [0; SIZE] || *stored == checksum(content, at),
        _ => content.iter().all(|byte| *byte == 0),
    };
    stored.fill(0);
    if is_intact { status } else { ffi::SQLITE_IOERR_DATA }
}

unsafe extern "C" fn write(
    file: *mut sqlite3_file,
    from: *const c_void,
    size: c_int,
    at: i64,
) -> c_int {
    // SAFETY: SQLite passes `size` bytes.
    let mut page = unsafe { std::slice::from_raw_parts(from.cast::<u8>(), size as usize) }.to_vec();
    if page.len() >= SMALLEST_PAGE {
        let (content, stored) = page.split_at_mut(size as usize - SIZE);
        stored.copy_from_slice(&checksum(content, at));
    }
    // SAFETY: SQLite passes our file, and `page` has `size` bytes.
    unsafe { original(file).xWrite.map(|write| write(file, page.as_ptr().cast(), size, at)) }
        .unwrap_or(ffi::SQLITE_IOERR_WRITE)
}

/// Keeps SQLite from reading parts of the pages of long values, which could not be checked.
unsafe extern "C" fn characteristics(file: *mut sqlite3_file) -> c_int {
    // SAFETY: SQLite passes our file.
    let all = unsafe { original(file).xDeviceCharacteristics.map_or(0, |ask| ask(file)) };
    all & !ffi::SQLITE_IOCAP_SUBPAGE_READ
}

unsafe extern "C" fn close(file: *mut sqlite3_file) -> c_int {
    // SAFETY: `enable` boxed these methods, and SQLite calls none of them after this one.
    unsafe {
        let methods = Box::from_raw((*file).pMethods.cast::<Methods>().cast_mut());
        methods.original.xClose.map_or(ffi::SQLITE_OK, |close| close(file))
    }
}
