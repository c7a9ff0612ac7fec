//! A transport carries lines to a worker and back.

#![forbid(unsafe_code)]

use metewand_plugin_api::{Attachment, Catalog, Channel, ChannelDescriptors, Received};
use metewand_plugin_api::{Result, Transport, pipes};
use serde::Deserialize;

fn catalog() -> Catalog {
    Catalog::new(env!("CARGO_PKG_VERSION")).transport(NAME, |setup| setup.options::<Plugin>())
}

metewand_plugin_api::export!(catalog);

const NAME: &str = "@NAME@";

/// The manifest's `options`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Plugin {}

impl Transport for Plugin {
    fn open(&self) -> Result<(Box<dyn Channel>, Attachment)> {
        let (inner, attachment) = pipes(3, 4)?;
        Ok((Box::new(Relay(inner)), attachment))
    }
}

/// Sees every line pass. Its calls are on the clock, and must never wait.
struct Relay(Box<dyn Channel>);

impl Channel for Relay {
    fn descriptors(&self) -> ChannelDescriptors<'_> {
        self.0.descriptors()
    }

    fn send(&mut self, bytes: &[u8]) -> Result<usize> {
        self.0.send(bytes)
    }

    fn receive(&mut self) -> Result<Received> {
        self.0.receive()
    }
}

#[cfg(test)]
mod tests {
    use metewand_plugin_api::serde_json::json;

    #[test]
    fn it_conforms() {
        metewand_plugin_api::conformance::check(super::catalog(), json!({}));
    }
}
