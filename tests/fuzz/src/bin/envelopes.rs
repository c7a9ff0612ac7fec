//! An envelope that is accepted survives being written, and names no file outside its folder.

#![no_main]

use std::path::{Component, Path};

use metewand_protocol::{DatasetManifest, MetricsEnvelope, ResultEnvelope};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(dataset) = DatasetManifest::parse(bytes) {
        assert_eq!(DatasetManifest::parse(&dataset.to_bytes().unwrap()), Ok(dataset));
    }
    if let Ok(metrics) = MetricsEnvelope::parse(bytes) {
        assert_eq!(MetricsEnvelope::parse(&metrics.to_bytes().unwrap()), Ok(metrics));
    }
    if let Ok(result) = ResultEnvelope::parse(bytes) {
        let mut parts =
            result.files.iter().flat_map(|file| Path::new(file.path.as_str()).components());
        assert!(parts.all(|part| matches!(part, Component::Normal(_))));
        assert_eq!(ResultEnvelope::parse(&result.to_bytes().unwrap()), Ok(result));
    }
});
