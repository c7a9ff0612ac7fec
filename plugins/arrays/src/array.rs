//! Opens a `.npy` file that nobody vouches for.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use py_literal::Value;

use crate::dtype::{self, DType};

/// The limit of the workers that serve functions. It has room for a record with 40,000 fields.
const LONGEST_HEADER: u32 = 1 << 20;
/// The magic string, the version and the header's length.
const LONGEST_PREAMBLE: u32 = 12;
/// The header's parser recurses, and its time for a byte doubles with each bracket around it.
const MOST_PARSER_STEPS: u64 = 10_000_000;

/// An array without objects, whose file is as long as its header says.
pub struct Array {
    pub header: Header,
    /// At the first element.
    pub data: BufReader<File>,
}

pub struct Header {
    pub dtype: DType,
    pub shape: Vec<u64>,
    pub count: u64,
    data_bytes: u64,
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
        Ok(match present == header.data_bytes {
            true => Ok(Self { header, data: BufReader::new(file) }),
            false => Err(format!(
                "its header calls for {} bytes of data, but it has {present}",
                header.data_bytes
            )),
        })
    }
}

/// The header, and where the data begins.
fn header(start: &[u8]) -> Result<(Header, u64), String> {
    let (length, rest) = match start.strip_prefix(b"\x93NUMPY") {
        Some([1, 0, a, b, rest @ ..]) => (u16::from_le_bytes([*a, *b]).into(), rest),
        Some([2 | 3, 0, a, b, c, d, rest @ ..]) => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => return Err("it does not start as one; write it with `numpy.save`".into()),
    };
    if length > LONGEST_HEADER {
        return Err(format!("its header is longer than {LONGEST_HEADER} bytes"));
    }
    let text = rest.get(..length as usize).ok_or("it ends inside its header")?;
    if !is_shallow(text) {
        return Err("its header is too intricate".into());
    }
    // Only the names of fields go beyond ASCII, in Latin-1 or UTF-8, and nothing here needs them.
    let literal = String::from_utf8_lossy(text).trim_end().parse::<Value>();
    let Ok(Value::Dict(entries)) = literal else {
        return Err("its header is not a Python literal of a dict".into());
    };
    let entry = |name: &str| {
        let found = entries.iter().rfind(|(key, _)| key.as_string().is_some_and(|key| key == name));
        found.map(|(_, value)| value).ok_or(format!("its header has no `{name}`"))
    };
    entry("fortran_order")?.as_boolean().ok_or("its `fortran_order` is not a boolean")?;
    let (dtype, shape) = (DType::parse(entry("descr")?)?, dtype::lengths(entry("shape")?)?);
    let count = dtype::count(&shape)?;
    let data_bytes = dtype.bytes().and_then(|width| width.checked_mul(count));
    let data_bytes = data_bytes.ok_or("its shape is too large")?;
    let offset = (start.len() - rest.len() + text.len()) as u64;
    Ok((Header { dtype, shape, count, data_bytes }, offset))
}

/// Whether the brackets outside of strings are shallow enough for [`MOST_PARSER_STEPS`].
fn is_shallow(text: &[u8]) -> bool {
    let mut steps = 0_u64;
    let (mut depth, mut quote, mut bytes) = (0_u32, None, text.iter());
    while let Some(&byte) = bytes.next() {
        steps += 1 << depth;
        match (quote, byte) {
            _ if steps > MOST_PARSER_STEPS => return false,
            (Some(_), b'\\') => _ = bytes.next(),
            (Some(open), _) if open == byte => quote = None,
            // NumPy writes no triple quotes, within which a lone quote would mislead this count.
            (None, b'\'' | b'"') if bytes.as_slice().starts_with(&[byte; 2]) => return false,
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, b'(' | b'[' | b'{') => depth += 1,
            (None, b')' | b']' | b'}') => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    true
}
