//! Looks for NaN and infinity, in constant memory.

use std::fs::File;
use std::io::{self, BufReader, Read};

use metewand_protocol::ByteOrder;

use crate::array::Array;
use crate::dtype::{DType, TypeStr};

/// A multiple of every float's width.
const CHUNK_BYTES: usize = 1 << 16;

pub fn fault(array: &mut Array) -> io::Result<Option<String>> {
    let mut scan = Scan { data: &mut array.data, chunk: vec![0; CHUNK_BYTES] };
    Ok(scan.elements(&array.header.dtype, array.header.count)?.map(str::to_owned))
}

struct Scan<'a> {
    data: &'a mut BufReader<File>,
    chunk: Vec<u8>,
}

impl Scan<'_> {
    fn elements(&mut self, dtype: &DType, count: u64) -> io::Result<Option<&'static str>> {
        // The file's size bounds this, and through it every count below.
        let bytes = count * dtype.bytes().unwrap_or(0);
        match dtype {
            _ if bytes == 0 => Ok(None),
            DType::Plain(plain) => match plain.kind {
                'f' => self.floats(plain, plain.size, bytes),
                'c' => self.floats(plain, plain.size / 2, bytes),
                _ => self.data.seek_relative(bytes.cast_signed()).map(|()| None),
            },
            DType::Record(fields) => (0..count)
                .flat_map(|_| fields)
                .find_map(|(dtype, length)| self.elements(dtype, *length).transpose())
                .transpose(),
        }
    }

    fn floats(
        &mut self,
        plain: &TypeStr,
        width: u64,
        mut bytes: u64,
    ) -> io::Result<Option<&'static str>> {
        // NaN and infinity have every bit of the exponent set, and it lies in the top two bytes.
        let (width, exponent) = match width {
            2 => (2, 0x7c00),
            4 => (4, 0x7f80),
            8 => (8, 0x7ff0),
            _ => return Ok(Some("long doubles cannot be checked for `finite`; save as float64")),
        };
        let [high, low] = match plain.order() {
            ByteOrder::Big => [0, 1],
            _ => [width - 1, width - 2],
        };
        while bytes > 0 {
            let chunk = &mut self.chunk[..bytes.min(CHUNK_BYTES as u64) as usize];
            self.data.read_exact(chunk)?;
            bytes -= chunk.len() as u64;
            let top = |float: &[u8]| u16::from_be_bytes([float[high], float[low]]);
            if chunk.chunks_exact(width).any(|float| top(float) & exponent == exponent) {
                return Ok(Some("it holds NaN or infinity, but must be finite"));
            }
        }
        Ok(None)
    }
}
