//! The transport `stdio`, for runtimes and wrappers that cannot inherit further descriptors.
//! Standard output then carries the protocol, so a worker logs to standard error only.

use metewand_plugin_api::{Attachment, Catalog, Channel, Result, Transport, pipes};

pub fn catalog() -> Catalog {
    Catalog::new(env!("CARGO_PKG_VERSION"))
        .transport("stdio", |setup| setup.no_options().map(|()| Stdio))
}

struct Stdio;

impl Transport for Stdio {
    fn open(&self) -> Result<(Box<dyn Channel>, Attachment)> {
        pipes(0, 1)
    }
}
