//! The settings that make property tests repeatable.

use proptest::test_runner::{Config, RngSeed};

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(8785), failure_persistence: None, ..Config::default() }
}
