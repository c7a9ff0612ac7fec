//! The role that makes a dataset.

use std::io::{Read, Write};
use std::path::Path;

use metewand_protocol::{Capability, ManifestRef, MaterializeRequest, MaterializeResponse, Role};

use super::server::{Call, Served, serve};
use super::{ServeError, WorkerResult, descriptors, files};

/// Serves `materialize` on the inherited pipes until `shutdown`. It writes the dataset below the
/// request's `output_dir`, then the manifest, and returns the manifest's relative path.
pub fn serve_dataset_materializer(
    materialize: &mut impl FnMut(&MaterializeRequest) -> WorkerResult<String>,
) -> Result<(), ServeError> {
    let (requests, responses) = descriptors::inherited()?;
    serve_dataset_materializer_on(materialize, requests, responses)
}

/// [`serve_dataset_materializer`] on the given streams, which may be borrowed.
pub fn serve_dataset_materializer_on(
    materialize: &mut impl FnMut(&MaterializeRequest) -> WorkerResult<String>,
    requests: impl Read,
    responses: impl Write,
) -> Result<(), ServeError> {
    serve(&mut Materializer(materialize), requests, responses)
}

struct Materializer<F>(F);

impl<F: FnMut(&MaterializeRequest) -> WorkerResult<String>> Served for Materializer<F> {
    const ROLE: Role = Role::DatasetMaterializer;

    fn capabilities(&mut self) -> Vec<Capability> {
        Vec::new()
    }

    fn dispatch(&mut self, call: Call) -> WorkerResult<()> {
        match call.method {
            "materialize" => call.answer(|request: MaterializeRequest| {
                let manifest = self.0(&request)?;
                files::regular_file(Path::new(request.output_dir()), &manifest)?;
                Ok(MaterializeResponse { dataset: ManifestRef { manifest } })
            }),
            _ => call.unsupported(),
        }
    }
}
