//! The pipes that a worker inherits.

use std::fs::File;
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt};

use metewand_protocol::{READ_FD_VARIABLE, WRITE_FD_VARIABLE};

use super::ServeError;

/// Duplicates of the descriptors for requests and for responses. The originals stay open.
pub fn inherited() -> Result<(File, File), ServeError> {
    let ((requests, one), (responses, other)) =
        (duplicate(READ_FD_VARIABLE)?, duplicate(WRITE_FD_VARIABLE)?);
    if one == other {
        return Err(ServeError::Descriptor {
            variable: WRITE_FD_VARIABLE,
            fault: "names the pipe that requests come on",
        });
    }
    Ok((requests, responses))
}

/// The duplicate, and the inode of its pipe.
fn duplicate(variable: &'static str) -> Result<(File, u64), ServeError> {
    let wrong = |fault| ServeError::Descriptor { variable, fault };
    let number = std::env::var(variable).map_err(|_| wrong("is not set"))?;
    let number = number
        .parse::<RawFd>()
        .ok()
        .filter(|number| *number >= 0)
        .ok_or(wrong("is not a descriptor's number"))?;
    // SAFETY: it is borrowed only to be duplicated, which fails cleanly if it is not open.
    let duplicate = unsafe { BorrowedFd::borrow_raw(number) }.try_clone_to_owned();
    let file = File::from(duplicate.map_err(|_| wrong("is not an open descriptor"))?);
    let metadata = file.metadata()?;
    if metadata.file_type().is_fifo() {
        Ok((file, metadata.ino()))
    } else {
        Err(wrong("is not a pipe"))
    }
}
