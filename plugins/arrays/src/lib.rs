//! The validator `arrays`: holds `.npy` files to their declared representation and to its options.

mod array;
mod data_type;
mod dtype;
mod finite;

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};
use metewand_plugin_api::{Catalog, Error, Finding, Result, Role, Setup, Subject, Validator};
use metewand_protocol::{Decode, FileEntry, Representation};
use serde::Deserialize;

use array::{Array, Header};
use data_type::{DataType, has_byte_order};

const ANY_LENGTH: i64 = -1;

pub fn catalog() -> Catalog {
    Catalog::new(env!("CARGO_PKG_VERSION")).validator("arrays", Arrays::new)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    files: Option<String>,
    shape: Option<Vec<i64>>,
    data_type: Option<DataType>,
    #[serde(default)]
    finite: bool,
}

struct Arrays {
    files: GlobMatcher,
    options: Options,
    role: Role,
}

impl Arrays {
    fn new(setup: &Setup) -> Result<Self> {
        let options: Options = setup.options()?;
        if options.shape.iter().flatten().any(|&length| length < ANY_LENGTH) {
            return Err(Error::misconfigured("`shape` has a negative length; use -1 for any"));
        }
        let files = GlobBuilder::new(options.files.as_deref().unwrap_or("**/*.npy"))
            .literal_separator(true)
            .build()
            .map_err(|error| Error::misconfigured(format!("wrong `files`: {error}")))?;
        Ok(Self { files: files.compile_matcher(), options, role: setup.role })
    }

    fn faults(&self, path: &Path, declared: Option<&Representation>) -> Result<Vec<String>> {
        let mut array = match Array::open(path)? {
            Ok(array) => array,
            Err(fault) => return Ok(vec![fault]),
        };
        let header = &array.header;
        let mut faults = declared.map(|declared| against(declared, header)).unwrap_or_default();
        if let Some(shape) = self.options.shape.as_ref().filter(|it| !fits(it, &header.shape)) {
            faults.push(format!("the shape is {:?}, but {shape:?} is required", header.shape));
        }
        if let Some(wanted) = self.options.data_type.as_ref().filter(|it| !it.fits(&header.dtype)) {
            faults.push(format!("the type is {}, but {wanted} is required", header.dtype));
        }
        if self.options.finite {
            faults.extend(finite::fault(&mut array)?);
        }
        Ok(faults)
    }
}

impl Validator for Arrays {
    fn validate(&self, subject: &Subject) -> Result<Vec<Finding>> {
        let Some(listed) = subject.document.get("files") else { return Ok(Vec::new()) };
        let mut files = Vec::<FileEntry>::decode(listed.clone()).map_err(Error::new)?;
        files.retain(|file| self.files.is_match(file.path.as_str()));
        if files.is_empty() && (self.options.shape.is_some() || self.options.data_type.is_some()) {
            let message =
                format!("an array is required, but no file matches `{}`", self.files.glob());
            return Ok(vec![Finding::new(message).at("/files")]);
        }
        let mut findings = Vec::new();
        for file in &files {
            let path = file.path.as_str();
            let faults = self
                .faults(&subject.directory.join(path), file.representation.as_ref())
                .map_err(|error| Error::new(format!("cannot read {path}: {error}")))?;
            findings.extend(faults.into_iter().map(|fault| Finding::new(fault).at(path)));
        }
        Ok(findings)
    }

    /// A problem's validators also see its metrics, which never have files.
    fn has_checks(&self) -> bool {
        self.role != Role::ProblemEvaluator
    }
}

fn fits(required: &[i64], shape: &[u64]) -> bool {
    let agree = |(&wanted, &found)| wanted == ANY_LENGTH || u64::try_from(wanted) == Ok(found);
    required.len() == shape.len() && required.iter().zip(shape).all(agree)
}

/// Where the array differs from what its worker says of it.
fn against(declared: &Representation, header: &Header) -> Vec<String> {
    let (mut faults, found) = (Vec::new(), &header.dtype);
    if let Some(shape) = declared.shape.as_ref().filter(|shape| **shape != header.shape) {
        faults.push(format!("the shape is {:?}, but {shape:?} is declared", header.shape));
    }
    match declared.data_type.clone().map(DataType::try_from) {
        Some(Ok(named)) if !named.fits(&header.dtype) => {
            faults.push(format!("the type is {found}, but {named} is declared"));
        }
        Some(Err(why)) => faults.push(format!("the declared {why}")),
        _ => {}
    }
    if let Some(order) = declared.byte_order.filter(|&it| !has_byte_order(&header.dtype, it)) {
        faults.push(format!("the type is {found}, but the byte order `{order}` is declared"));
    }
    faults
}
