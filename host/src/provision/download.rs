//! A dataset's `source`: downloaded once into the cache, and only ever there under its true digest.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Context;
use metewand_protocol::Digest;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use tempfile::NamedTempFile;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Error, Proxy};

use super::{Notice, Site};
use crate::manifest::Download;
use crate::record::{Failure, Fault, Phase, TreeFile};
use crate::system::private_folder;
use crate::worker::{Halt, Halted};

const PATIENCE: Duration = Duration::from_secs(60);
const GLANCE: Duration = Duration::from_millis(50);
const RETRY_PAUSES: [Duration; 3] =
    [Duration::from_millis(500), Duration::from_secs(1), Duration::from_secs(2)];
const PROXY_VARIABLES: [&str; 3] = ["ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY"];
/// What a browser escapes in an address that is typed in, besides all that is not ASCII.
const NOT_IN_URLS: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

/// Some bytes, and the length of the whole if the server told it.
type Piece = Result<(Vec<u8>, Option<u64>), Error>;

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
        receive_with_retries(download, site, &folder)?
            .persist(&path)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(TreeFile { executable: false, ..site.store.snapshot(&path)? })
}

fn receive_with_retries(download: &Download, site: Site, folder: &Path) -> Halted<NamedTempFile> {
    let mut pauses = RETRY_PAUSES.into_iter();
    loop {
        let error = match receive(download, site, folder)? {
            Ok(file) => return Ok(file),
            Err(error) => error,
        };
        let may_pass = matches!(
            error,
            Error::StatusCode(408 | 429 | 500..) | Error::Io(_) | Error::ConnectionFailed
        );
        thread::sleep(pauses.next().filter(|_| may_pass).ok_or_else(|| failure(download, error))?);
        if site.signals.interrupted() {
            return Err(Halt::Interrupted);
        }
    }
}

/// The file is removed again unless it is persisted.
fn receive(download: &Download, site: Site, folder: &Path) -> Halted<Result<NamedTempFile, Error>> {
    let unwritable = || format!("cannot write to {}", folder.display());
    let mut file = NamedTempFile::new_in(folder).with_context(unwritable)?;
    // On a thread of its own, since a silent server would keep a read from seeing Ctrl-C.
    let (sender, pieces) = mpsc::sync_channel(4);
    let url = utf8_percent_encode(&download.url, NOT_IN_URLS).to_string();
    thread::spawn(move || transfer(&url, &sender).or_else(|error| sender.send(Err(error))));
    let (mut bytes, mut heard) = (0, Instant::now());
    loop {
        let piece = pieces.recv_timeout(GLANCE);
        if site.signals.interrupted() {
            return Err(Halt::Interrupted);
        }
        match piece {
            Ok(Err(error)) => return Ok(Err(error)),
            Ok(Ok((chunk, of))) => {
                file.write_all(&chunk).with_context(unwritable)?;
                (bytes, heard) = (bytes + chunk.len() as u64, Instant::now());
                (site.announce)(Notice::Downloaded { bytes, of })?;
            }
            Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) if heard.elapsed() < PATIENCE => {}
            Err(RecvTimeoutError::Timeout) => {
                return Err(failure(download, "the server was silent for a minute").into());
            }
        }
    }
    let (found, _) = file.reopen().and_then(Digest::of_reader).with_context(unwritable)?;
    if found != download.sha256 {
        return Err(
            failure(download, format!("its sha256 is {found}, not {}", download.sha256)).into()
        );
    }
    Ok(Ok(file))
}

/// Ends early once nobody listens.
fn transfer(url: &str, pieces: &SyncSender<Piece>) -> Result<(), Error> {
    // ureq passes over a proxy that it cannot read, and would connect directly.
    for name in PROXY_VARIABLES.iter().flat_map(|name| [name.to_string(), name.to_lowercase()]) {
        if std::env::var(&name).is_ok_and(|proxy| !proxy.is_empty() && Proxy::new(&proxy).is_err())
        {
            return Err(Error::Other(format!("{name} names no HTTP or SOCKS proxy").into()));
        }
    }
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    let agent = ureq::Agent::config_builder().tls_config(tls).build().new_agent();
    let body = agent.get(url).call()?.into_body();
    let (of, mut body) = (body.content_length(), body.into_reader());
    let mut chunk = vec![0; 1 << 18];
    while let count @ 1.. = body.read(&mut chunk)?
        && pieces.send(Ok((chunk[..count].to_vec(), of))).is_ok()
    {}
    Ok(())
}

fn failure(download: &Download, why: impl std::fmt::Display) -> Fault {
    Fault::new(
        Failure::DatasetFailed,
        Phase::Download,
        format!("cannot use {}: {why}", download.url),
    )
    .advice("Check the `url` and `sha256` of the dataset's `source`.")
}
