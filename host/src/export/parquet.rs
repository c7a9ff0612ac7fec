//! Parquet, written one row group at a time.

use std::io::Write;
use std::sync::Arc;

use anyhow::{Context, Result};
use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::{Type, TypePtr};

use super::cell::{Cell, Kind};
use super::columns::{Column, Columns};
use crate::store::Store;

/// About how much a row group holds before it is written.
const GROUP_BYTES: usize = 16 << 20;

pub fn write(store: &Store, to: impl Write + Send) -> Result<()> {
    let mut columns = Columns::of(store)?;
    let fields = columns.list.iter().map(declare).collect::<Result<_>>()?;
    let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut file = SerializedFileWriter::new(to, Arc::new(schema), Arc::new(properties))?;
    let mut chunks: Vec<_> = columns.list.iter().map(|column| Chunk::new(column.kind)).collect();
    super::each_row(store, |row| {
        for (chunk, cell) in chunks.iter_mut().zip(columns.cells(row)) {
            chunk.push(cell)?;
        }
        if chunks.iter().map(Chunk::bytes).sum::<usize>() >= GROUP_BYTES {
            write_group(&mut file, &mut chunks)?;
        }
        Ok(())
    })?;
    if chunks.iter().any(|chunk| !chunk.present.is_empty()) {
        write_group(&mut file, &mut chunks)?;
    }
    file.close()?;
    Ok(())
}

fn declare(column: &Column) -> Result<TypePtr> {
    let (physical, logical) = match column.kind {
        Kind::Boolean => (Physical::BOOLEAN, None),
        Kind::Integer | Kind::ExactInteger => (Physical::INT64, None),
        Kind::Float => (Physical::DOUBLE, None),
        Kind::Text | Kind::Mixed => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
    };
    let field = Type::primitive_type_builder(&column.name, physical)
        .with_logical_type(logical)
        .with_repetition(Repetition::OPTIONAL);
    Ok(Arc::new(field.build()?))
}

fn write_group(
    file: &mut SerializedFileWriter<impl Write + Send>,
    chunks: &mut [Chunk],
) -> Result<()> {
    let mut group = file.next_row_group()?;
    for chunk in chunks {
        let column = group.next_column()?.context("the schema lacks a column")?;
        std::mem::replace(chunk, Chunk::new(chunk.kind)).write(column)?;
    }
    group.close()?;
    Ok(())
}

/// One column of a row group. Only the values of its kind are filled.
struct Chunk {
    kind: Kind,
    /// Parquet's definition levels: 1 for a value, 0 for a null.
    present: Vec<i16>,
    booleans: Vec<bool>,
    integers: Vec<i64>,
    floats: Vec<f64>,
    /// The strings end to end, which spares an allocation for each.
    text: String,
    lengths: Vec<usize>,
}

impl Chunk {
    fn new(kind: Kind) -> Self {
        let (present, booleans, integers, floats, text, lengths) = Default::default();
        Self { kind, present, booleans, integers, floats, text, lengths }
    }

    fn bytes(&self) -> usize {
        self.present.len() * size_of::<(i16, i64)>() + self.text.len()
    }

    fn push(&mut self, cell: Option<Cell>) -> std::fmt::Result {
        self.present.push(cell.is_some().into());
        match (self.kind, cell) {
            (_, None) => {}
            (Kind::Boolean, Some(Cell::Boolean(truth))) => self.booleans.push(truth),
            (Kind::Integer | Kind::ExactInteger, Some(Cell::Integer(number))) => {
                self.integers.push(number)
            }
            (Kind::Float, Some(Cell::Integer(number))) => self.floats.push(number as f64),
            (Kind::Float, Some(Cell::Float(number))) => self.floats.push(number),
            (kind, Some(cell)) => {
                let start = self.text.len();
                cell.spell(kind, &mut self.text)?;
                self.lengths.push(self.text.len() - start);
            }
        }
        Ok(())
    }

    fn write(self, mut column: SerializedColumnWriter) -> Result<()> {
        let present = Some(&self.present[..]);
        match self.kind {
            Kind::Boolean => column.typed::<BoolType>().write_batch(&self.booleans, present, None),
            Kind::Integer | Kind::ExactInteger => {
                column.typed::<Int64Type>().write_batch(&self.integers, present, None)
            }
            Kind::Float => column.typed::<DoubleType>().write_batch(&self.floats, present, None),
            Kind::Text | Kind::Mixed => {
                let (text, mut end) = (ByteArray::from(self.text.into_bytes()), 0);
                let string = |length: usize| {
                    end += length;
                    text.slice(end - length, length)
                };
                let strings: Vec<_> = self.lengths.into_iter().map(string).collect();
                column.typed::<ByteArrayType>().write_batch(&strings, present, None)
            }
        }?;
        Ok(column.close()?)
    }
}
