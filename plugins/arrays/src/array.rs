//! Opens a `.npy` file that nobody vouches for.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::panic::catch_unwind;
use std::path::Path;

use npyz::{DType, NpyHeader};

/// NumPy's own limit for a file that it is not told to trust.
const LONGEST_HEADER: u32 = 10_000;
/// The magic string, the version and the header's length.
const LONGEST_PREAMBLE: u32 = 12;
/// The header's parser recurses, and its time doubles with each level.
const DEEPEST_NESTING: usize = 10;

/// An array without objects, whose file is as long as its header says.
pub struct Array {
    pub dtype: DType,
    pub shape: Vec<u64>,
    pub count: u64,
    /// At the first element.
    pub data: BufReader<File>,
}

impl Array {
    /// The inner error is what is wrong with the file's content.
    pub fn open(path: &Path) -> io::Result<Result<Self, String>> {
        let (mut file, mut start) = (File::open(path)?, Vec::new());
        (&file).take((LONGEST_PREAMBLE + LONGEST_HEADER).into()).read_to_end(&mut start)?;
        let (header, offset) = match header(&start) {
            Ok(parsed) => parsed,
            Err(why) => return Ok(Err(format!("not a well-formed .npy file: {why}"))),
        };
        let present = file.metadata()?.len().saturating_sub(offset);
        file.seek(SeekFrom::Start(offset))?;
        Ok(count(&header, present).map(|count| Self {
            dtype: header.dtype(),
            shape: header.shape().to_vec(),
            count,
            data: BufReader::new(file),
        }))
    }
}

/// The header, and where the data begins.
fn header(start: &[u8]) -> Result<(NpyHeader, u64), String> {
    // npyz would allocate whatever length the file claims.
    let (length, text) = match start.strip_prefix(b"\x93NUMPY") {
        Some([1, _, a, b, text @ ..]) => (u16::from_le_bytes([*a, *b]).into(), text),
        Some([_, _, a, b, c, d, text @ ..]) => (u32::from_le_bytes([*a, *b, *c, *d]), text),
        _ => return Err("it does not start as one; write it with `numpy.save`".into()),
    };
    if length > LONGEST_HEADER {
        return Err(format!("its header is longer than {LONGEST_HEADER} bytes"));
    }
    if !is_shallow(text.get(..length as usize).ok_or("it ends inside its header")?) {
        return Err("its header is too intricate".into());
    }
    // npyz multiplies the lengths unchecked, which panics where overflow checks are on.
    let header = catch_unwind(|| NpyHeader::from_reader(start))
        .map_err(|_| "its shape is too large")?
        .map_err(|error| match error.kind() {
            // The parser's message quotes the whole header.
            ErrorKind::InvalidData if error.to_string().contains('\n') => {
                "its header is not a Python literal".to_owned()
            }
            _ => error.to_string(),
        })?;
    Ok((header, (start.len() - text.len()) as u64 + u64::from(length)))
}

/// Whether the brackets outside of strings stay within [`DEEPEST_NESTING`].
fn is_shallow(text: &[u8]) -> bool {
    let (mut depth, mut quote, mut bytes) = (0_usize, None, text.iter());
    while let Some(&byte) = bytes.next() {
        match (quote, byte) {
            (Some(_), b'\\') => _ = bytes.next(),
            (Some(open), _) if open == byte => quote = None,
            // NumPy writes no triple quotes, within which a lone quote would mislead this count.
            (None, b'\'' | b'"') if bytes.as_slice().starts_with(&[byte; 2]) => return false,
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, b'(' | b'[' | b'{') if depth == DEEPEST_NESTING => return false,
            (None, b'(' | b'[' | b'{') => depth += 1,
            (None, b')' | b']' | b'}') => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    true
}

/// The number of elements, if they fill the `present` bytes exactly.
fn count(header: &NpyHeader, present: u64) -> Result<u64, String> {
    let width = header.dtype().num_bytes().filter(|_| !header.uses_pickled_array());
    let width = width.ok_or("it holds pickled objects; save numbers or strings instead")?;
    let count = header.shape().iter().try_fold(1_u64, |count, &length| count.checked_mul(length));
    match count.and_then(|count| Some((count, count.checked_mul(width as u64)?))) {
        Some((count, needed)) if needed == present => Ok(count),
        Some((_, needed)) => {
            Err(format!("its header calls for {needed} bytes of data, but it has {present}"))
        }
        None => Err("not a well-formed .npy file: its shape is too large".into()),
    }
}
