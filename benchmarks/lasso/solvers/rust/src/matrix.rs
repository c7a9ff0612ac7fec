//! The columns of a dense or sparse matrix, from the files that a dataset function leaves.

use std::path::{Path, PathBuf};
use std::{fs, io};

use npyz::{NpyFile, Order};
use serde::Deserialize;

pub struct Column {
    values: Vec<f64>,
    /// The row of each value, if the column is sparse.
    rows: Option<Vec<i32>>,
}

impl Column {
    pub fn squared_norm(&self) -> f64 {
        dot(&self.values, &self.values)
    }

    pub fn dot(&self, vector: &[f64]) -> f64 {
        match &self.rows {
            None => dot(&self.values, vector),
            Some(rows) => rows.iter().zip(&self.values).map(|(&i, x)| x * vector[i as usize]).sum(),
        }
    }

    pub fn add_to(&self, vector: &mut [f64], factor: f64) {
        match &self.rows {
            None => vector.iter_mut().zip(&self.values).for_each(|(v, x)| *v += factor * x),
            Some(rows) => {
                rows.iter().zip(&self.values).for_each(|(&i, x)| vector[i as usize] += factor * x)
            }
        }
    }
}

/// Separate sums let the compiler use vector instructions, which one sum in order forbids.
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let sums = a
        .iter()
        .zip(b)
        .fold([0.0; 8], |sums, (a, b)| std::array::from_fn(|i| sums[i] + a[i] * b[i]));
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}

#[derive(Deserialize)]
struct Sparse {
    layout: String,
    data: Part,
    indices: Part,
    indptr: Part,
}

#[derive(Deserialize)]
struct Part {
    file: PathBuf,
}

pub fn read_columns(dataset: &Path, field: &str) -> io::Result<Vec<Column>> {
    let dense = dataset.join(format!("{field}.npy"));
    if dense.exists() {
        return read_dense(&dense);
    }
    let sparse: Sparse = serde_json::from_slice(&fs::read(dense.with_extension("json"))?)?;
    if sparse.layout != "csc" {
        return Err(io::Error::other("the matrix is stored by row; use `tocsc()` in the dataset"));
    }
    let values: Vec<f64> = read_vector(&dataset.join(sparse.data.file))?;
    let rows: Vec<i32> = read_vector(&dataset.join(sparse.indices.file))?;
    let starts: Vec<i32> = read_vector(&dataset.join(sparse.indptr.file))?;
    let spans = starts.windows(2).map(|pair| pair[0] as usize..pair[1] as usize);
    Ok(spans
        .map(|span| Column {
            values: values[span.clone()].to_vec(),
            rows: Some(rows[span].to_vec()),
        })
        .collect())
}

fn read_dense(path: &Path) -> io::Result<Vec<Column>> {
    let bytes = fs::read(path)?;
    let file = NpyFile::new(&*bytes)?;
    let (&[height, _], Order::Fortran) = (file.shape(), file.order()) else {
        return Err(io::Error::other(
            "the matrix is stored by row; use `np.asfortranarray` in the dataset",
        ));
    };
    let column = |values: &[f64]| Column { values: values.to_vec(), rows: None };
    Ok(file.into_vec()?.chunks(height as usize).map(column).collect())
}

pub fn read_vector<T: npyz::Deserialize>(path: &Path) -> io::Result<Vec<T>> {
    NpyFile::new(&*fs::read(path)?)?.into_vec()
}
