//! The transport `pipe`: two inherited pipes, which leaves the standard streams free for logs.

use metewand_plugin_api::{Attachment, Catalog, Channel, Result, Transport, pipes};

pub fn catalog() -> Catalog {
    Catalog::new(env!("CARGO_PKG_VERSION"))
        .transport("pipe", |setup| setup.no_options().map(|()| Pipe))
}

struct Pipe;

impl Transport for Pipe {
    /// The lowest free numbers, since some shells can only redirect single digits.
    fn open(&self) -> Result<(Box<dyn Channel>, Attachment)> {
        pipes(3, 4)
    }
}
