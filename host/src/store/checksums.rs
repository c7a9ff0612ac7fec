//! A checksum at the end of each page of the database, in bytes that SQLite reserves.
//!
//! It is added as a page is written, and checked as the page is read from the database file. Pages
//! in the write-ahead log get one too, since any SQLite program that opens the store of a killed
//! run copies them to that file as they are.

use std::ffi::{c_int, c_void};
use std::num::Wrapping;

use rusqlite::ffi::{self, sqlite3_file, sqlite3_io_methods};
use rusqlite::{Connection, FileControl};
use twox_hash::XxHash64;

/// Eight bytes for the checksum, and eight for [`set_checksum`] to make up for them.
const SIZE: usize = 16;
/// Stands for the offset of a page in the log, whose place in the database is not told to `write`.
const ANY_OFFSET: i64 = -1;
/// Shorter reads and writes are of headers.
const SMALLEST_PAGE: usize = 512;

/// SQLite is given a pointer to the first field, through which the methods find the second.
#[repr(C)]
struct Methods {
    checking: sqlite3_io_methods,
    original: sqlite3_io_methods,
    is_log: bool,
}

/// Has a new database, or the next `VACUUM`, leave room for checksums.
pub fn reserve_room(connection: &Connection) -> rusqlite::Result<()> {
    connection.file_control(None::<&str>, FileControl::ReserveBytes(&mut (SIZE as c_int)))
}

/// Whether the pages of a database that has been read from have that room. After
/// [`reserve_room`] it is always true.
pub fn has_room(connection: &Connection) -> rusqlite::Result<bool> {
    let mut size = -1;
    connection.file_control(None::<&str>, FileControl::ReserveBytes(&mut size))?;
    Ok(size == SIZE as c_int)
}

/// Has a new connection write and check checksums, if `is_wanted` says so of the database's
/// header. That is all zeros for an empty file.
pub fn enable(connection: &Connection, is_wanted: impl FnOnce(&[u8; 100]) -> bool) {
    replace_methods(connection, false, is_wanted);
}

/// Has the connection add checksums to the pages of its log, which a read must have opened. Only
/// once, and only if all pages that it will write have room.
pub fn enable_in_log(connection: &Connection) {
    replace_methods(connection, true, |_| true);
}

fn replace_methods(
    connection: &Connection,
    is_log: bool,
    is_wanted: impl FnOnce(&[u8; 100]) -> bool,
) {
    let (mut file, mut header) = (std::ptr::null_mut::<sqlite3_file>(), [0; 100]);
    let operation =
        if is_log { ffi::SQLITE_FCNTL_JOURNAL_POINTER } else { ffi::SQLITE_FCNTL_FILE_POINTER };
    // SAFETY: these operations store a pointer to a file of the connection. No other thread uses
    // the connection, and `close` frees the new methods.
    unsafe {
        let answer = (&raw mut file).cast();
        ffi::sqlite3_file_control(connection.handle(), c"main".as_ptr(), operation, answer);
        let Some(&original) = file.as_ref().and_then(|file| file.pMethods.as_ref()) else { return };
        original.xRead.inspect(|read| _ = read(file, header.as_mut_ptr().cast(), 100, 0));
        if is_wanted(&header) {
            let checking = sqlite3_io_methods {
                xRead: if is_log { original.xRead } else { Some(read) },
                xWrite: Some(write),
                xClose: Some(close),
                xDeviceCharacteristics: Some(characteristics),
                ..original
            };
            (*file).pMethods =
                Box::into_raw(Box::new(Methods { checking, original, is_log })).cast();
        }
    }
}

/// Whether a database with this header has room for checksums.
pub fn has_room_by_header(header: &[u8; 100]) -> bool {
    usize::from(header[20]) == SIZE
}

/// The offset counts, so that a page in the wrong place is noticed.
fn checksum(page: &[u8], offset: i64) -> [u8; 8] {
    XxHash64::oneshot(offset as u64, &page[..page.len() - SIZE]).to_le_bytes()
}

/// SQLite has summed a page for its log before `write` sees it: `s += x + t; t += y + s` for each
/// pair `x, y` of native 32-bit words ("Checksum Algorithm" in its file format). So the last two
/// words change too, by just what leaves `s` and `t` as they were.
fn set_checksum(page: &mut [u8], offset: i64) {
    let (checksum, start) = (checksum(page, offset), page.len() - SIZE);
    let word = |bytes: &[u8], n: usize| Wrapping(u32::from_ne_bytes(bytes.as_chunks().0[n]));
    let end = &mut page[start..];
    let [x, y] = [0, 1].map(|n| word(&checksum, n) - word(end, n));
    let last = [word(end, 2) - x - x - y, word(end, 3) - x - y].map(|word| word.0.to_ne_bytes());
    end[..8].copy_from_slice(&checksum);
    end[8..].copy_from_slice(last.as_flattened());
}

/// # Safety
/// `replace_methods` must have replaced the methods of `file`.
unsafe fn methods<'a>(file: *mut sqlite3_file) -> &'a Methods {
    // SAFETY: `replace_methods` made `pMethods` point to a `Methods`.
    unsafe { &*(*file).pMethods.cast::<Methods>() }
}

unsafe extern "C" fn read(file: *mut sqlite3_file, to: *mut c_void, size: c_int, at: i64) -> c_int {
    // SAFETY: SQLite passes our file, and a buffer of `size` bytes.
    let status = unsafe { methods(file).original.xRead.map(|read| read(file, to, size, at)) };
    let status = status.unwrap_or(ffi::SQLITE_IOERR_READ);
    if (size as usize) < SMALLEST_PAGE
        || ![ffi::SQLITE_OK, ffi::SQLITE_IOERR_SHORT_READ].contains(&status)
    {
        return status;
    }
    // SAFETY: the whole buffer is filled, after a short read with zeros.
    let page = unsafe { std::slice::from_raw_parts(to.cast::<u8>(), size as usize) };
    let is_stored = |offset| page[page.len() - SIZE..].starts_with(&checksum(page, offset));
    let is_intact = status == ffi::SQLITE_OK && (is_stored(at) || is_stored(ANY_OFFSET));
    if is_intact { status } else { ffi::SQLITE_IOERR_DATA }
}

unsafe extern "C" fn write(
    file: *mut sqlite3_file,
    from: *const c_void,
    size: c_int,
    at: i64,
) -> c_int {
    // SAFETY: SQLite passes our file, and `size` bytes.
    let (methods, mut page) = unsafe {
        (methods(file), std::slice::from_raw_parts(from.cast::<u8>(), size as usize).to_vec())
    };
    if page.len() >= SMALLEST_PAGE {
        set_checksum(&mut page, if methods.is_log { ANY_OFFSET } else { at });
    }
    // SAFETY: `page` has `size` bytes.
    unsafe { methods.original.xWrite.map(|write| write(file, page.as_ptr().cast(), size, at)) }
        .unwrap_or(ffi::SQLITE_IOERR_WRITE)
}

/// Keeps SQLite from reading parts of the pages of long values, which could not be checked.
unsafe extern "C" fn characteristics(file: *mut sqlite3_file) -> c_int {
    // SAFETY: SQLite passes our file.
    let all = unsafe { methods(file).original.xDeviceCharacteristics.map_or(0, |ask| ask(file)) };
    all & !ffi::SQLITE_IOCAP_SUBPAGE_READ
}

unsafe extern "C" fn close(file: *mut sqlite3_file) -> c_int {
    // SAFETY: `replace_methods` boxed these methods, and SQLite calls none of them after this one.
    unsafe {
        let methods = Box::from_raw((*file).pMethods.cast::<Methods>().cast_mut());
        methods.original.xClose.map_or(ffi::SQLITE_OK, |close| close(file))
    }
}
