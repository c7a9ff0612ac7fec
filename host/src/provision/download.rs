//! A dataset's `source`: downloaded once into the cache, and only ever there under its true digest.

use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::Context;
use metewand_protocol::Digest;
use ureq::tls::{RootCerts, TlsConfig};

use super::{Notice, Site};
use crate::manifest::Download;
use crate::record::{Failure, Fault, Phase, TreeFile};
use crate::system::private_folder;
use crate::worker::{Halt, Halted};

const PATIENCE: Duration = Duration::from_secs(60);

/// Unless `may_download`, only what is in the cache is found.
pub fn fetch(download: &Download, site: Site, may_download: bool) -> Halted<TreeFile> {
    let folder = site.cache.join("downloads");
    let path = folder.join(download.sha256.to_string());
    if !site.store.digest_of(&path).is_ok_and(|digest| digest == download.sha256) {
        if !may_download {
            return Err(failure(download, "it is not downloaded yet").into());
        }
        private_folder(&folder)?;
        (site.announce)(Notice::Making(format!("a copy of {}", download.url)))?;
        receive(download, site, &folder)?
            .persist(&path)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(TreeFile { executable: false, ..site.store.snapshot(&path)? })
}

/// The file is removed again unless it is persisted.
fn receive(download: &Download, site: Site, folder: &Path) -> Halted<tempfile::NamedTempFile> {
    let unwritable = || format!("cannot write to {}", folder.display());
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    let agent = ureq::Agent::config_builder()
        .tls_config(tls)
        .timeout_connect(Some(PATIENCE))
        .timeout_recv_response(Some(PATIENCE))
        .build()
        .new_agent();
    let body =
        agent.get(&download.url).call().map_err(|error| failure(download, error))?.into_body();
    let (of, mut body) = (body.content_length(), body.into_reader());
    let mut file = tempfile::NamedTempFile::new_in(folder).with_context(unwritable)?;
    let (mut chunk, mut bytes) = (vec![0; 1 << 18], 0);
    loop {
        let read = body.read(&mut chunk);
        if site.signals.interrupted() {
            return Err(Halt::Interrupted);
        }
        let count @ 1.. = read.map_err(|error| failure(download, error))? else { break };
        file.write_all(&chunk[..count]).with_context(unwritable)?;
        bytes += count as u64;
        (site.announce)(Notice::Downloaded { bytes, of })?;
    }
    let (found, _) = file.reopen().and_then(Digest::of_reader).with_context(unwritable)?;
    if found != download.sha256 {
        return Err(
            failure(download, format!("its sha256 is {found}, not {}", download.sha256)).into()
        );
    }
    Ok(file)
}

fn failure(download: &Download, why: impl std::fmt::Display) -> Fault {
    Fault::new(
        Failure::DatasetFailed,
        Phase::Download,
        format!("cannot use {}: {why}", download.url),
    )
    .advice("Check the `url` and `sha256` of the dataset's `source`.")
}
