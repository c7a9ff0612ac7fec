//! Verifies what a worker wrote: containment first, whatever the validators, and then content.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use metewand_plugin_api::{Finding, Subject};
use metewand_protocol::{Digest, FileEntry, RelativePath, json};

use super::containment::Listing;
use super::envelope::Envelope;
use crate::manifest::Checks;
use crate::plugins::Validators;
use crate::record::{Failure, Fault, Phase};
use crate::store::Store;
use crate::system::{OutputFolder, Stamp};
use crate::worker::{Halted, Secrets};

/// An output that has passed.
pub struct Output<E> {
    pub envelope: E,
    /// The envelope as written.
    pub bytes: Vec<u8>,
    stamps: Vec<(PathBuf, Option<Stamp>)>,
}

impl<E> Output<E> {
    /// Something in the folder that is no longer as it was verified.
    pub fn changed(&self) -> Option<&Path> {
        self.stamps
            .iter()
            .find(|(path, stamp)| Stamp::at(path) != *stamp)
            .map(|(path, _)| path.as_path())
    }
}

#[derive(Clone, Copy)]
pub struct Verifier<'a> {
    pub checks: &'a Checks,
    pub validators: &'a Validators,
    pub store: &'a Store,
    pub secrets: &'a Secrets,
}

impl Verifier<'_> {
    /// The files that the envelope lists go into the store.
    pub fn accept<E: Envelope>(
        self,
        folder: &mut OutputFolder,
        manifest: &str,
    ) -> Halted<Output<E>> {
        self.accept_with(folder, manifest, |file, size, declared| {
            self.store.keep_file(file, size, Some(declared))
        })
    }

    /// `take` gets each listed file with its size and its declared digest, and gives the true one.
    pub fn accept_with<E: Envelope>(
        self,
        folder: &mut OutputFolder,
        manifest: &str,
        take: impl FnMut(&File, u64, Digest) -> anyhow::Result<Digest>,
    ) -> Halted<Output<E>> {
        let output = self.contain::<E>(folder, manifest, take)?;
        let declared = self.checks.schema.as_ref().and_then(|schema| schema.path.as_deref());
        if let Some(named) = output.envelope.schema().filter(|named| Some(*named) != declared) {
            let expected = declared.map_or("none by path".to_owned(), |path| format!("`{path}`"));
            let refusal = self.refusal::<E>(format!(
                "it names the schema `{named}`, and the problem declares {expected}"
            ));
            return Err(refusal
                .advice(
                    "Leave `schema` out of the envelope; the problem's own schema then applies.",
                )
                .into());
        }
        self.validate::<E>(folder.path(), manifest, &output.bytes)?;
        Ok(output)
    }

    fn contain<E: Envelope>(
        self,
        folder: &mut OutputFolder,
        manifest: &str,
        mut take: impl FnMut(&File, u64, Digest) -> anyhow::Result<Digest>,
    ) -> Halted<Output<E>> {
        let refuse = |why: String| {
            self.refusal::<E>(why).advice(
                "The assigned directory must end up holding the envelope, the regular files that it lists with their \
                 true sizes and digests, and nothing else. Scratch files belong in TMPDIR.",
            )
        };
        manifest
            .parse::<RelativePath>()
            .map_err(|why| refuse(format!("the manifest path {manifest:?} is wrong: {why}")))?;
        let dir = folder.path().to_owned();
        let listing = Listing::of(folder).map_err(refuse)?;
        let mut stamps = vec![(dir.clone(), Some(listing.stamp))];
        stamps.extend(
            listing.folders.iter().map(|folder| (dir.join(folder), Stamp::at(&dir.join(folder)))),
        );
        let mut open = |path: &str| {
            let (file, metadata) = listing.open(path).map_err(refuse)?;
            stamps.push((dir.join(path), Some(Stamp::from(&metadata))));
            Ok::<_, Fault>((file, metadata.len()))
        };

        let (mut file, size) = open(manifest)?;
        if size > E::LARGEST_MIB << 20 {
            return Err(refuse(format!(
                "`{manifest}` has {size} bytes, and the limit is {} MiB",
                E::LARGEST_MIB
            ))
            .into());
        }
        let mut bytes = vec![0; size as usize];
        file.read_exact(&mut bytes)
            .map_err(|error| refuse(format!("`{manifest}` cannot be read ({error})")))?;
        let envelope = E::PARSE(&bytes).map_err(|why| refuse(format!("`{manifest}`: {why}")))?;

        let is_listed = |path: &str| {
            envelope.files().binary_search_by(|entry| entry.path.as_str().cmp(path)).is_ok()
        };
        if is_listed(manifest) {
            return Err(refuse(format!("`{manifest}` lists itself")).into());
        }
        if let Some(stray) = listing.files.iter().find(|path| *path != manifest && !is_listed(path))
        {
            return Err(refuse(format!("`{stray}` is not declared in `{manifest}`")).into());
        }
        for FileEntry { path, sha256, size_bytes, .. } in envelope.files() {
            let (file, size) = open(path.as_str())?;
            if size != *size_bytes {
                return Err(refuse(format!(
                    "`{path}` has {size} bytes, and its declared size is {size_bytes}"
                ))
                .into());
            }
            let digest = take(&file, size, *sha256)?;
            if digest != *sha256 {
                return Err(refuse(format!(
                    "`{path}` has the digest {digest}, and its declared sha256 is {sha256}"
                ))
                .into());
            }
        }
        Ok(Output { envelope, bytes, stamps })
    }

    pub fn has_checks(self) -> bool {
        self.validators.iter().any(|validator| validator.instance.has_checks())
    }

    /// Asks the validators about an envelope that is known to be well-formed.
    pub fn validate<E: Envelope>(
        self,
        dir: &Path,
        manifest: &str,
        bytes: &[u8],
    ) -> Result<(), Fault> {
        if !self.has_checks() {
            return Ok(());
        }
        let document = json::parse(bytes).map_err(|why| self.refusal::<E>(why))?;
        let subject =
            Subject { directory: dir.to_owned(), manifest: manifest.to_owned(), document };
        for validator in self.validators {
            let findings = validator
                .instance
                .validate(&subject)
                .map_err(|error| validator.about.fault(Phase::Verify, error))?;
            if !findings.is_empty() {
                let lines: Vec<_> = findings.iter().map(in_words).collect();
                let refusal =
                    self.refusal::<E>(format!("{} found: {}", validator.about, lines.join("\n")));
                return Err(refusal.advice("Change what the worker writes, or the schema or validator that the manifest declares for it."));
            }
        }
        Ok(())
    }

    fn refusal<E: Envelope>(self, why: impl std::fmt::Display) -> Fault {
        Fault::of(
            self.checks.role,
            Failure::InvalidOutput,
            Phase::Verify,
            self.secrets.hide(&format!("wrote {} that cannot be accepted: {why}", E::NOUN)),
        )
    }
}

fn in_words(finding: &Finding) -> String {
    match finding.location.as_deref() {
        Some(location) if !location.is_empty() => format!("{} (at {location})", finding.message),
        _ => finding.message.clone(),
    }
}
